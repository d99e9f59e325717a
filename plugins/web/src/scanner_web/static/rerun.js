// The dialog that starts a rerun, and then shows its progress and its result.

import { byId, html, notice, show } from "./elements.js";
import { ask } from "./server.js";
import { many, number, outcome, sentence } from "./words.js";

const POLL_MILLISECONDS = 300;
const dialog = byId("rerun");
const form = byId("rerun-form");
let workflow, whenDone;

const request = (options) => ask("/api/rerun", {
  ...options,
  headers: { Authorization: `Bearer ${encodeURIComponent(sessionStorage.getItem("token"))}`, "Content-Type": "application/json" },
});

export async function offerRerun(chosen, done) {
  [workflow, whenDone] = [chosen, done];
  byId("rerun-title").textContent = `Rerun ${workflow.name}`;
  const modes = [...form.elements.mode];
  for (const mode of modes) {
    const obstacle = workflow.unavailable[mode.value];
    mode.disabled = Boolean(obstacle);
    mode.checked = false;
    byId(`why-${mode.value}`).textContent = obstacle ? sentence(`not available: ${obstacle}`) : "";
  }
  modes.find((mode) => !mode.disabled)?.click();
  show(byId("rerun-state"));
  setBusy(false);
  dialog.showModal();
  if (sessionStorage.getItem("token") && workflow.rerun.length) {
    await watch(request(), (state) => state.running && state.workflow === chosen.name);
  }
}

function setBusy(isBusy) {
  const isPossible = workflow.rerun.length > 0;
  byId("rerun-modes").disabled = isBusy;
  byId("rerun-start").disabled = isBusy || !isPossible;
  byId("rerun-token").hidden = !isPossible || Boolean(sessionStorage.getItem("token"));
  form.elements.token.required = !byId("rerun-token").hidden;
}

// Follows a rerun to its end, even if the dialog is closed or opened for another workflow.
async function watch(first, isWanted = () => true) {
  const watched = workflow;
  const tell = (isBusy, content) => {
    if (workflow !== watched) return;
    setBusy(isBusy);
    show(byId("rerun-state"), content);
  };
  try {
    let state = await first;
    if (!isWanted(state)) return;
    for (; state.running; state = await request()) {
      tell(true, progress(state, watched.assets));
      await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
    }
    tell(false, state.error ? notice(`The rerun failed: ${state.error}`) : result(state.summary));
    whenDone();
  } catch (error) {
    if (error.status === 403) sessionStorage.removeItem("token");
    tell(false, notice(sentence(error.message)));
  }
}

function progress({ stage, summary }, total) {
  const words = { starting: "Starting…", scanning: `${number(summary?.seen ?? 0)} of ${many(total, "asset")}` };
  return [
    html("progress", { max: total, value: stage === "scanning" && summary.seen, "aria-label": "Progress" }),
    html("p", {}, words[stage] ?? "Updating the outputs…"),
  ];
}

function result(summary) {
  const kept = Object.entries(summary.unserved).map(([step, count]) =>
    `The step ${step} needs the bytes of ${many(count, "asset")}: records kept.`);
  if (summary.raw_gone) kept.push(`The raw data of ${many(summary.raw_gone, "asset")} is gone. Their records are kept.`);
  const isClean = !summary.failed && !summary.problems.length;
  return [
    html("p", { class: isClean ? "notice good" : "notice" },
      html("b", {}, isClean ? "Finished. " : "Finished with failures. "), outcome(summary)),
    [...kept, ...summary.notes].map((note) => html("p", { class: "muted" }, sentence(note))),
    summary.problems.slice(0, 20).map((problem) => notice(sentence(problem))),
  ];
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { token, mode } = form.elements;
  if (token.required) sessionStorage.setItem("token", token.value.trim().split("#token=").at(-1));
  token.value = "";
  const body = JSON.stringify({ workflow: workflow.name, mode: mode.value });
  byId("rerun-close").focus();
  setBusy(true);
  watch(request({ method: "POST", body }));
});
byId("rerun-close").addEventListener("click", () => dialog.close());
