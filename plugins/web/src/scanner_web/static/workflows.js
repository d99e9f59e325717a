// The Workflows view.

import { byId, facts, html, notice, show } from "./elements.js";
import { offerRerun } from "./rerun.js";
import { ask } from "./server.js";
import { many, moment, number, outcome, sentence } from "./words.js";

export async function showWorkflows() {
  const view = byId("workflows");
  const heading = html("h1", {}, "Workflows");
  if (!view.children.length) show(view, heading, html("p", { class: "muted" }, "Loading…"));
  const content = await ask("/api/workflows").then(overview, (error) => notice(sentence(error.message)));
  show(view, heading, content);
}

function overview(report) {
  const sources = new Map(report.sources.map((source) => [source.name, source]));
  const totals = ["asset", "item", "collection", "failure"].map((noun) => many(report[`${noun}s`], noun));
  const cards = (isUsed) => report.workflows.flatMap((workflow, place) =>
    workflow.sources.length > 0 === isUsed ? card(workflow, sources, place) : []);
  const [used, idle] = [cards(true), cards(false)];
  return [
    html("p", { class: "muted" }, totals.join(" · ")),
    used,
    !report.workflows.length && html("div", { class: "empty card" },
      html("h2", {}, "No workflows yet"),
      html("p", {}, "A workflow says what is done to each file. ", html("code", {}, "scanner init FOLDER"), " drafts one.")),
    report.other_failures.length > 0 && html("section", { class: "card padded" },
      html("h2", {}, "Failures outside workflows"), failures(report.other_failures)),
    idle.length > 0 && html("details", { class: "idle", open: !used.length },
      html("summary", {}, `${many(idle.length, "workflow")} that no source uses`), idle),
  ];
}

function card(workflow, sources, place) {
  const run = workflow.last_run;
  const [tone, state] = workflow.failed ? ["bad", `${number(workflow.failed)} failed`]
    : run?.problems.length ? ["bad", "Run incomplete"]
    : run ? ["good", "No failures"]
    : ["", workflow.sources.length ? "Not run yet" : "Not in use"];
  const scope = workflow.sources.some((name) => sources.get(name).last_run === run?.started) ? "All workflows" : "Rerun";
  const source = (name) => {
    const { input, location } = sources.get(name);
    return html("div", {}, name.includes(location) ? "" : `${name} `, html("code", {}, location), " ",
      html("span", { class: "muted" }, input));
  };
  return html("section", { class: "workflow card padded", "aria-label": workflow.name },
    html("div", { class: "heading" },
      html("h2", {}, workflow.name), html("span", { class: `badge ${tone}` }, state), menu(workflow, place)),
    facts([
      ["Steps", workflow.steps.length ? html("ol", { class: "steps" }, workflow.steps.map((step) => html("li", {}, step))) : "None"],
      ["Sources", workflow.sources.length ? workflow.sources.map(source) : "None"],
      ["Assets", workflow.sources.length && number(workflow.assets)],
      ["Last run", run && [
        moment(run.started),
        html("div", { class: "muted" }, `${scope}, ${outcome(run)}`),
        run.problems.slice(0, 5).map((problem) => notice(sentence(problem))),
      ]],
      ["Defined in", workflow.file && html("code", {}, workflow.file)],
    ]),
    workflow.failures.length > 0 && html("details", { open: workflow.failures.length <= 5 },
      html("summary", {}, "Failures"), failures(workflow.failures, workflow.failed)));
}

function menu(workflow, place) {
  const id = `menu-${place}`;
  const opener = html("button", {
    popovertarget: id, "aria-label": `Actions for ${workflow.name}`, "aria-haspopup": "menu", "data-key": workflow.name,
  }, "Actions ▾");
  const rerun = () => {
    list.hidePopover();
    offerRerun(workflow, showWorkflows);
  };
  const position = () => {
    const { right, bottom } = opener.getBoundingClientRect();
    list.style.inset = `${bottom + scrollY + 4}px ${document.documentElement.clientWidth - right}px auto auto`;
  };
  const list = html("div", { id, popover: true, role: "menu", class: "menu", onbeforetoggle: position },
    html("button", { role: "menuitem", autofocus: true, onclick: rerun }, "Rerun…"));
  return [opener, list];
}

const failures = (listed, total = 0) => [
  html("ul", { class: "failures" }, listed.map(({ uri, step, reason }) =>
    html("li", {}, html("code", {}, uri), html("div", {}, html("b", {}, `${step}: `), reason)))),
  total > listed.length && html("p", { class: "muted" }, html("code", {}, "scanner failures"), " lists them all."),
];
