// The search view: the form, the filters in use, and the results.

import { change, changed, current, follow, toggle } from "./address.js";
import { byId, html, show } from "./elements.js";
import { showFacets } from "./facets.js";
import { showHistogram } from "./histogram.js";
import { drawMap } from "./map.js";
import { ask } from "./server.js";
import { bytes, many, number, period, sentence, text, title } from "./words.js";

const LIMITS = ["text", "time", "bbox", "where"];
const FIELDS = [...LIMITS, "namespace", "sort"];
const MOST_TAGS = 6;
const form = byId("query");
let asked, pending, nextPage, tagged, map;

export async function showSearch() {
  const query = current();
  query.delete("item");
  if (String(query) === asked) return;
  asked = String(query);
  for (const name of FIELDS) form.elements[name].value = query.get(name) ?? "";
  showChoices(query);
  const page = await load(asked);
  if (!page) return;

  const noun = query.get("namespace") === "assets" ? "asset" : "item";
  byId("nothing").hidden = page.all > 0;
  byId("found").hidden = form.hidden = page.all === 0;
  if (page.all === 0) return;
  byId("total").textContent = (page.total < page.all ? `${number(page.total)} of ` : "") + many(page.all, noun);
  const varies = ({ name, values }) => values.length > 1 && query.getAll(`f.${name}`).length !== 1;
  tagged = page.facets.filter(varies).map((facet) => facet.name);
  showFacets(page.facets, query);
  showHistogram(page.histogram, noun);
  showFootprints(page.footprints, query, noun);
  byId("charts").hidden = !page.histogram.length && !page.footprints.total;
  show(byId("results"), page.total ? page.records.map(result) : noMatch(noun));
}

async function load(query) {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const error = byId("search-error");
  byId("search").ariaBusy = "true";
  try {
    const page = await ask(`/api/search?${query}`, { signal });
    error.hidden = true;
    nextPage = page.next;
    byId("more").hidden = !nextPage;
    return page;
  } catch (failure) {
    if (signal.aborted) return null;
    error.textContent = sentence(failure.message);
    error.hidden = false;
    byId("found").hidden = true;
    asked = null;
    return null;
  } finally {
    if (!signal.aborted) byId("search").ariaBusy = "false";
  }
}

function showChoices(query) {
  const choices = [...query].filter(([key, value]) => key.startsWith("f.") || (LIMITS.includes(key) && value));
  const remove = (action) => () => {
    action();
    byId("total").focus({ preventScroll: true });
  };
  const chip = ([key, value]) => {
    const facet = key.startsWith("f.") && key.slice(2);
    const name = facet ? title(facet) : key;
    const onclick = remove(() => (facet ? toggle(facet, value) : change({ [key]: "" })));
    return html("button", { type: "button", class: "chip", "aria-label": `Remove ${name} ${text(value)}`, onclick },
      html("span", { class: "muted" }, name), text(value), html("span", {}, "×"));
  };
  const clear = remove(() => change(Object.fromEntries(choices.map(([key]) => [key, ""]))));
  const buttons = choices.map(chip);
  if (choices.length > 1) buttons.push(html("button", { type: "button", class: "link", onclick: clear }, "Clear all"));
  show(byId("choices"), buttons.map((button) => html("li", {}, button)));
}

function showFootprints({ boxes, sampled, total }, query, noun) {
  const chosen = query.get("bbox")?.match(/-?[\d.]+/g)?.map(Number);
  map = drawMap(boxes, chosen?.length === 4 ? chosen : null, (box) => change({ bbox: box.join(",") }));
  show(byId("map"), map.element);
  byId("map").closest("section").hidden = !total;
  byId("map-note").textContent =
    `${sampled < total ? `A sample of ${number(sampled)} from ` : ""}${many(total, noun)}. Drag to choose a box.`;
}

function result({ id, body }) {
  const isAsset = body.type === "asset";
  const facets = { ...body.properties, collection_id: body.collection_id };
  const tags = tagged.filter((name) => Object.hasOwn(facets, name) && isBrief(facets[name])).slice(0, MOST_TAGS);
  const details = [period(facets), !isAsset && many(body.asset_count, "asset"), bytes(body.size)];
  const point = () => map.highlight(body.bbox);
  const away = () => map.highlight(null);
  return html("li", { onpointerenter: point, onpointerleave: away, onfocusin: point, onfocusout: away },
    html("div", { class: "heading" },
      html("a", { href: changed({ item: body.item_id ?? id }), onclick: follow }, isAsset ? body.filename : name(id)),
      html("span", { class: "muted" }, details.filter(Boolean).join(" · "))),
    isAsset && html("code", { class: "muted" }, body.location),
    html("p", { class: "tags" },
      tags.map((tag) => html("span", {}, html("span", { class: "muted" }, title(tag)), " ", text(facets[tag])))));
}

const isBrief = (value) => value !== "" && text(value).length <= 40;

// An id may end in a hash, which tells a reader nothing.
const name = (id) => id.replace(/\.[0-9a-f]{32}$/, "");

const noMatch = (noun) =>
  html("li", { class: "empty" },
    html("h2", {}, `No ${noun} matches`),
    html("p", {}, noun === "item" ? "Remove a filter, or show assets to search file names." : "Remove a filter to see more."));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  asked = null;
  change(Object.fromEntries(FIELDS.map((field) => [field, form.elements[field].value.trim()])));
});
for (const field of ["namespace", "sort"]) form.elements[field].addEventListener("change", () => form.requestSubmit());

byId("more").addEventListener("click", async () => {
  const page = await load(`${asked}&after=${encodeURIComponent(nextPage)}`);
  const rows = page?.records.map(result) ?? [];
  byId("results").append(...rows);
  rows[0]?.querySelector("a").focus();
});

const narrow = matchMedia("(max-width: 800px)");
const fold = () => (byId("filters").open = !narrow.matches);
narrow.addEventListener("change", fold);
fold();
