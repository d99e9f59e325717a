// One item, with its facets and its assets, in a panel over the search.

import { change, current } from "./address.js";
import { byId, facts, html, notice, show } from "./elements.js";
import { drawMap } from "./map.js";
import { ask } from "./server.js";
import { TIME_FACETS, bytes, many, moment, period, sentence, text } from "./words.js";

const dialog = byId("item");
const load = (id, skip) => ask(`/api/item?${new URLSearchParams({ id, skip })}`);

export async function showItem(id) {
  if (!id) return dialog.close();
  byId("item-title").textContent = id;
  show(byId("item-body"));
  if (!dialog.open) dialog.showModal();
  const content = await load(id, 0).then(describe, (error) => notice(sentence(error.message)));
  if (current().get("item") === id) show(byId("item-body"), content);
}

function describe({ id, body, assets }) {
  const shared = body.properties ?? {};
  const list = html("ul", { class: "assets" });
  const more = html("button", {
    onclick: () => load(id, list.children.length).then(
      (page) => add(page.assets), (error) => more.replaceWith(notice(sentence(error.message)))),
  }, "Show more assets");

  function add(page) {
    list.append(...page.map((each) => asset(each.body, shared)));
    more.hidden = !page.length || list.children.length >= body.asset_count;
  }

  add(assets);
  const stac = `/stac/collections/${encodeURIComponent(body.collection_id)}/items/${encodeURIComponent(id)}`;
  return [
    html("div", { class: "overview" },
      facts([
        ["Collection", body.collection_id],
        ["Time", period(shared, moment)],
        ["Box", body.bbox?.map((edge) => Number(edge.toFixed(3))).join(", ")],
        ["Size", bytes(body.size)],
        ["Record", html("a", { href: stac }, "STAC item")],
      ]),
      body.bbox && drawMap([body.bbox]).element),
    html("h3", {}, many(body.asset_count ?? assets.length, "asset")),
    list,
    more,
    Object.keys(shared).some((name) => !TIME_FACETS.includes(name)) && [html("h3", {}, "Facets"), facts(pairs(shared))],
  ];
}

const pairs = (facets) =>
  Object.entries(facets).filter(([name]) => !TIME_FACETS.includes(name)).map(([name, value]) => [name, text(value)]);

function asset(body, shared) {
  const own = Object.entries(body.properties).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(shared[name]));
  const href = body.href ?? body.location;
  const isOnTheWeb = /^https?:\/\//.test(href);
  const roles = body.categories.filter((category) => category !== "data");
  return html("li", {},
    html("details", {},
      html("summary", {}, html("span", { class: "heading" },
        html("b", {}, body.filename),
        html("span", { class: "muted" }, [...roles, period(body.properties), bytes(body.size)].filter(Boolean).join(" · ")))),
      facts([["modified", body.modified_time && moment(body.modified_time)], ["categories", text(body.categories)], ...pairs(Object.fromEntries(own))])),
    html("code", { class: "location muted" }, isOnTheWeb ? html("a", { href }, body.location) : body.location));
}

dialog.addEventListener("close", () => !dialog.open && current().has("item") && change({ item: "" }));
dialog.addEventListener("click", (event) => event.target === dialog && event.offsetX < 0 && dialog.close());
