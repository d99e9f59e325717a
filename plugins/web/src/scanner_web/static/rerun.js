// The dialog that starts a rerun. It draws the Workflows view's report.

import { closeWithAddress, current } from "./address.js";
import { byId, focusOn, html, notice, show } from "./elements.js";
import { ask } from "./server.js";
import { many, number, outcome, sentence, warnings } from "./words.js";

const dialog = byId("rerun");
const form = byId("rerun-form");
let report, isStarting;

export function showRerun(latest = report) {
  report = latest;
  const workflow = report?.workflows.find(({ name }) => name === current().get("rerun"));
  if (!workflow) return dialog.close();
  byId("rerun-title").textContent = `Rerun ${workflow.name}`;
  dialog.dataset.workflow = workflow.name;
  const modes = [...form.elements.mode];
  for (const mode of modes) {
    const obstacle = workflow.unavailable[mode.value];
    mode.disabled = Boolean(obstacle);
    mode.checked &&= !obstacle;
    byId(`why-${mode.value}`).textContent = obstacle ? sentence(`not available: ${obstacle}`) : "";
  }
  const usable = modes.find((mode) => !mode.disabled);
  if (usable && !form.elements.mode.value) usable.checked = true;
  byId("rerun-modes").disabled = isStarting || report.rerun.running;
  byId("rerun-start").disabled = byId("rerun-modes").disabled || !usable;
  byId("rerun-token").hidden = !usable || Boolean(sessionStorage.getItem("token"));
  form.elements.token.required = !byId("rerun-token").hidden;
  const isRelevant = !isStarting && (report.rerun.running || report.rerun.workflow === workflow.name);
  show(byId("rerun-progress"), isRelevant && rerunState(report));
  if (dialog.open) return;
  show(byId("rerun-refusal"));
  dialog.showModal();
}

// The progress or the result of the server's latest rerun.
export function rerunState({ rerun: { workflow, running, stage, summary, error }, workflows }) {
  if (running) {
    const total = workflows.find(({ name }) => name === workflow)?.assets ?? 0;
    const words = { starting: "starting…", scanning: `${number(summary?.seen ?? 0)} of ${many(total, "asset")}` };
    return [
      html("progress", { max: total, value: stage === "scanning" && summary.seen, "aria-label": "Progress" }),
      html("p", {}, `Rerunning ${workflow}: ${words[stage] ?? "updating the outputs…"}`),
    ];
  }
  if (error) return html("p", { class: "notice" }, sentence(`the rerun of ${workflow} failed: ${error}`));
  const isClean = !summary.failed && !summary.problems.length;
  return [
    html("p", { class: isClean ? "notice good" : "notice" },
      html("b", {}, `The rerun of ${workflow} finished${isClean ? "" : " with failures"}. `), outcome(summary)),
    warnings(summary).map((words) => html("p", { class: "notice busy" }, words)),
    summary.problems.map((problem) => html("p", { class: "notice" }, sentence(problem))),
  ];
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { token, mode } = form.elements;
  if (token.required) sessionStorage.setItem("token", token.value.trim().split("#token=").at(-1));
  token.value = "";
  const body = JSON.stringify({ workflow: dialog.dataset.workflow, mode: mode.value });
  byId("rerun-close").focus();
  show(byId("rerun-refusal"));
  isStarting = true;
  showRerun();
  try {
    report.rerun = await ask("/api/rerun", { method: "POST", body, withToken: true, headers: { "Content-Type": "application/json" } });
  } catch (error) {
    if (error.status === 403) sessionStorage.removeItem("token");
    show(byId("rerun-refusal"), notice(sentence(error.message)));
  }
  isStarting = false;
  showRerun();
  dispatchEvent(new Event("rerunstart"));
});
byId("rerun-close").addEventListener("click", () => dialog.close());
closeWithAddress(dialog, "rerun");
// The button that opened the dialog may have been drawn again since.
dialog.addEventListener("close", () => focusOn(byId("workflows"), `actions ${dialog.dataset.workflow}`));
