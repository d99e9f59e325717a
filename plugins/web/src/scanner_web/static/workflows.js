// The Workflows view. It updates itself while it is shown.

import { change } from "./address.js";
import { byId, facts, html, notice, show, withCode } from "./elements.js";
import { pagedList } from "./paging.js";
import { rerunState, showRerun } from "./rerun.js";
import { ask, latestOnly } from "./server.js";
import { many, moment, number, outcome, sentence, warnings } from "./words.js";

const POLL_MILLISECONDS = { idle: 2000, running: 400 };
const view = byId("workflows");
const askLatest = latestOnly();
let timer, drawn;

export async function showWorkflows() {
  clearTimeout(timer);
  if (view.hidden) return;
  const start = performance.now();
  const report = await askLatest("/api/workflows", { withToken: true }).catch((error) => ({ error: error.message }));
  const { rerun, ...rest } = report;
  show(byId("latest-rerun"), rerun?.workflow && rerunState(report));
  // Drawing again would close a menu, and shorten the lists that were extended.
  if (JSON.stringify(rest) !== drawn && !view.querySelector(":popover-open")) {
    drawn = JSON.stringify(rest);
    show(byId("workflow-list"), report.error ? notice(sentence(report.error)) : overview(report));
  }
  showRerun(report.error ? null : report);
  // A large catalog's report is slow, and must not keep the server busy.
  const wait = Math.max(POLL_MILLISECONDS[rerun?.running ? "running" : "idle"], 4 * (performance.now() - start));
  timer = setTimeout(showWorkflows, wait);
}

addEventListener("rerunstart", showWorkflows);

const section = (title, ...content) =>
  html("section", { class: "card padded", "aria-label": title }, html("h2", {}, title), content);

const problem = (words) => html("p", { class: "notice" }, withCode(sentence(words)));

function overview(report) {
  const totals = ["asset", "item", "collection", "failure"].map((noun) => many(report[`${noun}s`], noun));
  const cards = (isUsed) => report.workflows.flatMap((workflow, place) =>
    workflow.sources.length > 0 === isUsed ? card(workflow, report, place) : []);
  const [used, idle] = [cards(true), cards(false)];
  const claimed = new Set(report.workflows.flatMap((workflow) => [...workflow.sources, ...workflow.problems]));
  const unclaimed = report.sources.filter(({ name }) => !claimed.has(name));
  const problems = report.problems.filter((each) => !claimed.has(each));
  return [
    html("p", { class: "muted" }, totals.join(" · ")),
    report.mistake && notice(sentence(report.mistake)),
    report.runs[0]?.outcome === "interrupted" && problem(`the run of ${moment(report.runs[0].started)} was interrupted`),
    problems.length > 0 && section("Problems of the last run", problems.map(problem)),
    used,
    !report.workflows.length && html("div", { class: "empty card" },
      html("h2", {}, "No workflows yet"),
      html("p", {}, "A workflow says what is done to each file. ", html("code", {}, "scanner init FOLDER"), " drafts one.")),
    unclaimed.length > 0 && section("Sources with no workflow", unclaimed.map(source)),
    report.outputs.length > 0 && section("Outputs", report.outputs.map(output)),
    report.other_failures.total > 0 &&
      section("Failures outside these workflows", failures(report.other_failures, "", report.workflows)),
    idle.length > 0 && html("details", { class: "idle", open: !used.length },
      html("summary", { "data-key": "idle" }, `${many(idle.length, "workflow")} that no source uses`), idle),
  ];
}

const source = ({ name, input, location, assets }) =>
  html("div", {}, name.includes(location) ? "" : `${name} `, html("code", {}, location), " ",
    html("span", { class: "muted" }, `${input} · ${many(assets, "asset")}`));

function output({ name, destination, namespace, lag, refused }) {
  const faults = [lag && `${many(lag, "change")} behind`, refused && `${number(refused)} refused`].filter(Boolean);
  return html("p", { class: "heading" },
    html("span", {}, `${name} `, html("code", {}, destination), " ", html("span", { class: "muted" }, namespace)),
    html("span", { class: `badge ${faults.length ? "bad" : "good"}` }, faults.join(", ") || "Up to date"));
}

function card(workflow, report, place) {
  const run = workflow.assets > 0 && workflow.last_run;
  const sources = report.sources.filter(({ name }) => workflow.sources.includes(name));
  return html("section", { class: "workflow card padded", "aria-label": workflow.name },
    html("div", { class: "heading" },
      html("h2", {}, workflow.name), html("span", { class: `badge ${workflow.tone}` }, workflow.state), menu(workflow, place)),
    workflow.problems.map(problem),
    facts([
      ["Steps", workflow.steps.length ? html("ol", { class: "steps" }, workflow.steps.map((step) => html("li", {}, step))) : "None"],
      ["Sources", sources.length ? sources.map(source) : "None"],
      ["Assets", sources.length && number(workflow.assets)],
      ["Last run", run && [
        moment(run.started),
        html("div", { class: "muted" }, `${workflow.was_rerun ? "Rerun" : "All workflows"}, ${outcome(run)}`),
        workflow.was_rerun && warnings(run).map((words) => html("p", { class: "notice busy" }, words)),
      ]],
      ["Defined in", workflow.file && html("code", {}, workflow.file)],
    ]),
    workflow.failures.total > 0 && html("details", { open: workflow.failures.total <= 5 },
      html("summary", { "data-key": `failures ${workflow.name}` }, many(workflow.failures.total, "failure")),
      failures(workflow.failures, workflow.name)));
}

function menu(workflow, place) {
  const id = `menu-${place}`;
  const opener = html("button", {
    popovertarget: id, "aria-label": `Actions for ${workflow.name}`, "aria-haspopup": "menu", "data-key": `actions ${workflow.name}`,
  }, "Actions ▾");
  const rerun = () => {
    list.hidePopover();
    change({ rerun: workflow.name });
  };
  const position = () => {
    const { right, bottom } = opener.getBoundingClientRect();
    list.style.inset = `${bottom + scrollY + 4}px ${document.documentElement.clientWidth - right}px auto auto`;
  };
  const list = html("div", { id, popover: true, role: "menu", class: "menu", onbeforetoggle: position },
    html("button", { role: "menuitem", autofocus: true, onclick: rerun }, "Rerun…"));
  return [opener, list];
}

function failures(first, workflow, among = []) {
  const query = new URLSearchParams([["workflow", workflow], ...among.map(({ name }) => ["among", name])]);
  const draw = ({ uri, step, reason }) =>
    html("li", {}, html("code", {}, uri), html("div", {}, html("b", {}, `${step}: `), withCode(reason)));
  return pagedList(html("ul", { class: "failures" }), first, draw, (skip) => ask(`/api/failures?${query}&skip=${skip}`));
}
