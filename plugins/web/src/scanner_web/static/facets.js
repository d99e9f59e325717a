// The facets, each with its values and their counts.

import { toggle } from "./address.js";
import { byId, html, show } from "./elements.js";
import { number, text, title } from "./words.js";

const FEW = 5;
const OPEN_AT_FIRST = 10;
const opened = new Map();
const expanded = new Set();

export function showFacets(facets, query) {
  const groups = facets.map((facet, place) => group(facet, query.getAll(`f.${facet.name}`), place));
  show(byId("facets"), groups.length ? groups : html("p", { class: "muted" }, "No facets to narrow by."));
}

function group({ name, values }, chosen, place) {
  const counts = new Map(values);
  const most = values[0]?.[1] ?? 1;
  const all = [...values.map(([value]) => value), ...chosen.filter((value) => !counts.has(value))];
  const list = html("ul");
  const finder = html("input", {
    type: "search", placeholder: "Find a value", "aria-label": `Find a value of ${title(name)}`, oninput: draw,
  });
  const more = html("button", { class: "link", "data-key": `more ${name}`, onclick: expand });

  function expand() {
    if (!expanded.delete(name)) expanded.add(name);
    draw();
  }

  function draw() {
    const isExpanded = expanded.has(name) && all.length > FEW + 1;
    const shown = isExpanded
      ? all.filter((value) => value.toLowerCase().includes(finder.value.trim().toLowerCase()))
      : all.filter((value, at) => at < FEW || all.length === FEW + 1 || chosen.includes(value));
    finder.hidden = !isExpanded;
    more.hidden = !isExpanded && shown.length === all.length;
    more.textContent = isExpanded ? "Show fewer" : `Show all ${number(all.length)}`;
    show(list, shown.map(choice));
  }

  function choice(value) {
    const count = counts.get(value) ?? 0;
    const label = html("label", { title: value },
      html("input", {
        type: "checkbox", checked: chosen.includes(value), "data-key": JSON.stringify([name, value]),
        onchange: () => toggle(name, value),
      }),
      html("span", { class: "value" }, text(value)),
      html("span", { class: "muted" }, number(count)));
    label.style.setProperty("--share", `${(100 * count) / most}%`);
    return html("li", {}, label);
  }

  draw();
  const open = opened.get(name) ?? (place < OPEN_AT_FIRST || chosen.length > 0);
  const remember = (event) => opened.set(name, !event.currentTarget.parentElement.open);
  return html("details", { class: "facet", open },
    html("summary", { onclick: remember }, title(name)),
    html("div", { role: "group", "aria-label": title(name) }, finder, list, more));
}
