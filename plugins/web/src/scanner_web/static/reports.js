// The Collections, Audit and Changes views.

import { changed, current, follow } from "./address.js";
import { byId, facts, html, notice, show, withCode } from "./elements.js";
import { stillMap } from "./map.js";
import { pagedList } from "./paging.js";
import { ask, latestOnly } from "./server.js";
import { timeline } from "./timeline.js";
import { bytes, itemName, many, moment, number, sentence } from "./words.js";

const empty = (words) => html("div", { class: "empty card" }, html("h2", {}, words));
const link = (href, words, attributes) => html("a", { href, onclick: follow, "data-key": href, ...attributes }, words);

// Returns the function that shows a view. It loads again on each visit, but not when a dialog closes.
function report(name, heading, draw) {
  const askLatest = latestOnly();
  let asked;
  return async ({ isForced }) => {
    const url = `/api/${name}?${new URLSearchParams({ check: current().get("check") ?? "" })}`;
    if (url === asked && !isForced) return;
    asked = url;
    const title = html("h1", {}, heading);
    if (isForced) show(byId(name), title, html("p", { class: "muted" }, "Loading…"));
    show(byId(name), title, await askLatest(url).then((found) => draw(found, url), (error) => notice(sentence(error.message))));
  };
}

export const showCollections = report("collections", "Collections", ({ collections }) => {
  const now = new Date().toISOString();
  const timeOf = ({ extent }) => extent?.temporal?.interval[0].map((time) => time ?? now);
  const times = collections.flatMap((each) => timeOf(each) ?? []).sort();
  const card = (each) => {
    const [start, end] = each.extent?.temporal?.interval[0] ?? [];
    return html("section", { class: "card padded" },
      html("h2", {}, link(`/?${new URLSearchParams({ "f.collection_id": each.id })}`, each.title ?? each.id)),
      each.description && html("p", { class: "muted" }, each.description),
      facts([
        ["Holds", `${many(each.item_count, "item")}, ${many(each.assets, "asset")}`],
        ["Volume", bytes(each.size)],
        ["Time", start && (end ? `${start.slice(0, 10)} to ${end.slice(0, 10)}` : `since ${start.slice(0, 10)}`)],
      ]),
      start && timeline([times[0], times.at(-1)], timeOf(each)),
      each.extent?.spatial && stillMap(each.extent.spatial.bbox));
  };
  const bySize = collections.toSorted((a, b) => b.item_count - a.item_count);
  return collections.length ? html("div", { class: "cards" }, bySize.map(card)) : empty("No collections yet");
});

export const finding = ({ check, message, location, item_id, accepted }) =>
  html("li", { class: accepted && "accepted" },
    location ? html("code", {}, location) : item_id && link(changed({ item: item_id }), itemName(item_id)),
    html("div", {}, html("b", {}, `${check}${accepted ? " (accepted)" : ""}: `), withCode(message)));

export const showAudit = report("audit", "Audit", (page, url) => {
  const chosen = current().get("check") ?? "";
  const filter = (check, words) =>
    html("li", {}, link(changed({ check }), words, { class: "chip", "aria-current": check === chosen && "true" }));
  if (!page.checks.length) return empty("No findings");
  return [
    html("ul", { class: "buttons", "aria-label": "Checks" },
      filter("", "All"),
      page.checks.map(({ name, open, accepted }) =>
        filter(name, `${name}: ${number(open)}${accepted ? `, and ${number(accepted)} accepted` : ""}`))),
    html("div", { class: "card padded" },
      pagedList(html("ul", { class: "failures" }), page, finding, (skip) => ask(`${url}&skip=${skip}`))),
  ];
});

export const showChanges = report("changes", "Recent changes", ({ since, counts, latest }) => {
  if (!latest.length) return empty(`Nothing has changed since ${since}`);
  const total = Object.values(counts).reduce((sum, count) => sum + count);
  const tones = { added: "good", changed: "busy", removed: "bad" };
  return [
    html("p", { class: "muted" },
      `Since ${since}: ${Object.entries(counts).map(([name, count]) => `${number(count)} ${name}`).join(", ")}. `,
      total > latest.length && [`These are the latest ${latest.length}. `, html("code", {}, "scanner changes"), " lists them all."]),
    html("ul", { class: "card padded changes" }, latest.map(({ time, change, location }) =>
      html("li", {},
        html("span", { class: `badge ${tones[change]}` }, change), html("code", {}, location),
        html("span", { class: "muted" }, moment(time))))),
  ];
});
