// The search form, and the filters in use.

import { change, current } from "./address.js";
import { byId, html, show } from "./elements.js";
import { text, title } from "./words.js";

const LIMITS = ["text", "time", "bbox", "where"];
const FIELDS = [...LIMITS, "namespace", "sort"];
const form = byId("query");

// Changes the search. What is typed in the form applies too.
export function narrow(changes = {}) {
  const typed = Object.fromEntries(FIELDS.map((field) => [field, form.elements[field].value.trim()]));
  change({ ...typed, ...changes });
}

export function toggle(facet, value) {
  const chosen = current().getAll(`f.${facet}`);
  narrow({ [`f.${facet}`]: chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value] });
}

export function showForm(query) {
  for (const name of FIELDS) form.elements[name].value = query.get(name) ?? "";
  const choices = [...query].filter(([key, value]) => key.startsWith("f.") || (LIMITS.includes(key) && value));
  const remove = (action) => () => {
    action();
    byId("total").focus({ preventScroll: true });
  };
  const chip = ([key, value]) => {
    const facet = key.startsWith("f.") && key.slice(2);
    const name = facet ? title(facet) : key;
    const onclick = remove(() => (facet ? toggle(facet, value) : narrow({ [key]: "" })));
    return html("button", { type: "button", class: "chip", onclick },
      html("span", { class: "unseen" }, "Remove "), html("span", { class: "muted" }, name), ` ${text(value)}`,
      html("span", { "aria-hidden": "true" }, "×"));
  };
  const clear = remove(() => narrow(Object.fromEntries(choices.map(([key]) => [key, ""]))));
  const buttons = choices.map(chip);
  if (choices.length > 1) buttons.push(html("button", { type: "button", class: "link", onclick: clear }, "Clear all"));
  show(byId("choices"), buttons.map((button) => html("li", {}, button)));
}

for (const field of ["namespace", "sort"]) form.elements[field].addEventListener("change", () => narrow());
