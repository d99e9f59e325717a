// The facets, each with its values and their counts.

import { current } from "./address.js";
import { byId, html, show } from "./elements.js";
import { narrow, toggle } from "./form.js";
import { number, text, title } from "./words.js";

const FEW = 5;
const OPEN_AT_FIRST = 10;
const opened = new Map();
const expanded = new Set();

const picker = byId("facet-picker");
let order = [];

export function showFacets({ facets: ranked, facet_names: names }, query) {
  // A facet that was just ticked stays where it is, under the pointer.
  const stays = ({ name }) => query.has(`f.${name}`) && order.includes(name);
  const facets = ranked.filter((facet) => !stays(facet));
  for (const facet of ranked.filter(stays).sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name))) {
    facets.splice(order.indexOf(facet.name), 0, facet);
  }
  order = facets.map(({ name }) => name);
  show(picker.list, names.map((name) => html("option", { value: name })));
  const groups = facets.map((facet, place) => group(facet, query.getAll(`f.${facet.name}`), place));
  show(byId("facets"), groups.length ? groups : html("p", { class: "muted" }, "No facets to narrow by."));
}

picker.addEventListener("change", () => {
  const typed = picker.value.trim().toLowerCase();
  const names = [...picker.list.options].map((option) => option.value);
  const name = names.find((each) => each === picker.value) ?? names.find((each) => each.toLowerCase() === typed)
    ?? names.find((each) => each.toLowerCase().includes(typed));
  picker.setCustomValidity(name || !typed ? "" : "No result has a facet of that name.");
  if (!picker.reportValidity() || !typed) return;
  picker.value = "";
  opened.set(name, true);
  narrow({ facet: [...new Set([...current().getAll("facet"), name])] });
});

function group({ name, values, is_cut }, chosen, place) {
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
    more.textContent = isExpanded ? "Show fewer" : `Show ${is_cut ? "the commonest" : "all"} ${number(all.length)}`;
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
