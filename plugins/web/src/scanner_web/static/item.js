// One item, with its timeline, assets and facets, in a panel over the view.

import { closeWithAddress, current } from "./address.js";
import { byId, facts, html, notice, show } from "./elements.js";
import { filesPanel } from "./files.js";
import { stillMap } from "./map.js";
import { pagedList } from "./paging.js";
import { finding } from "./reports.js";
import { ask, latestOnly } from "./server.js";
import { timeline } from "./timeline.js";
import { TIME_FACETS, bytes, exactBytes, itemName, many, moment, period, sentence, text } from "./words.js";

const dialog = byId("item");
const askLatest = latestOnly();

export async function showItem() {
  const [id, asset] = [current().get("item"), current().get("asset") ?? ""];
  if (!id) return dialog.close();
  byId("item-title").textContent = itemName(id);
  show(byId("item-body"), html("p", { class: "muted" }, "Loading…"));
  if (!dialog.open) dialog.showModal();
  try {
    const item = await askLatest(`/api/item?${new URLSearchParams({ id, asset })}`);
    byId("item-title").textContent = itemName(id, item.body);
    show(byId("item-body"), asset && !item.chosen && notice("That file is no longer in this item."), describe(item));
  } catch (error) {
    show(byId("item-body"), notice(sentence(error.message)));
  }
}

function describe({ id, body, assets, chosen, timeline: { start, end, gaps, findings }, thumbnail, edition }) {
  const shared = body.properties ?? {};
  const load = (skip) => ask(`/api/assets?${new URLSearchParams({ id, skip, edition })}`);
  const stac = `/stac/collections/${encodeURIComponent(body.collection_id)}/items/${encodeURIComponent(id)}`;
  const span = ([first, last]) => `${moment(first)} to ${moment(last)}`;
  return [
    chosen && [html("h3", {}, "The file that you chose"), html("ul", { id: "chosen" }, asset(chosen.body, shared, true)), html("h3", {}, "Its item")],
    html("div", { class: "overview" },
      facts([
        ["Id", html("code", {}, id)],
        ["Collection", body.collection_id],
        ["Time", period(shared, moment)],
        ["Box", body.bbox?.map((edge) => Number(edge.toFixed(3))).join(", ")],
        ["Size", exactBytes(body.size)],
        ["Record", html("a", { href: stac }, "STAC item")],
      ]),
      body.bbox && stillMap([body.bbox]),
      thumbnail && html("img", { src: thumbnail, alt: "A preview of the data" })),
    start < end && !shared.ongoing && [
      html("h3", {}, "Timeline"),
      timeline([start, end], [start, end], gaps),
      gaps.length > 0 && html("details", { open: gaps.length <= 3 },
        html("summary", {}, many(gaps.length, "gap")), html("ul", {}, gaps.map((gap) => html("li", {}, span(gap))))),
    ],
    findings.length > 0 && [
      html("h3", {}, many(findings.length, "finding")),
      html("ul", { class: "failures" }, findings.map((each) => finding({ ...each, item_id: null }))),
    ],
    html("h3", {}, many(body.asset_count ?? assets.rows.length, "asset")),
    filesPanel(new URLSearchParams({ "f.id": id })),
    pagedList(html("ul", { class: "assets" }), assets, (each) => asset(each.body, shared), load, "Show more assets"),
    pairs(shared).length > 0 && [html("h3", {}, "Facets"), facts(pairs(shared))],
  ];
}

const pairs = (facets) =>
  Object.entries(facets).filter(([name]) => !TIME_FACETS.includes(name)).map(([name, value]) => [name, text(value)]);

function asset(body, shared, open = false) {
  const own = Object.entries(body.properties).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(shared[name]));
  const href = body.href ?? body.location;
  const isOnTheWeb = /^https?:\/\//.test(href);
  const roles = body.categories.filter((category) => category !== "data");
  return html("li", { class: "asset" },
    html("details", { open },
      html("summary", {}, html("span", { class: "heading" },
        html("b", {}, body.filename),
        html("span", { class: "muted" }, [...roles, period(body.properties), bytes(body.size)].filter(Boolean).join(" · ")))),
      facts([
        ["time", period(body.properties, moment)],
        ["size", exactBytes(body.size)],
        ["modified", body.modified_time && moment(body.modified_time)],
        ["categories", text(body.categories)],
        ...pairs(Object.fromEntries(own)),
      ])),
    html("code", { class: "location muted" }, isOnTheWeb ? html("a", { href }, body.location) : body.location));
}

closeWithAddress(dialog, "item");
dialog.addEventListener("click", (event) => event.target === dialog && event.offsetX < 0 && dialog.close());
