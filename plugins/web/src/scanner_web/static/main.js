import { OVERLAYS, changed, current, follow } from "./address.js";
import { byId } from "./elements.js";
import { showItem } from "./item.js";
import { showAudit, showChanges, showCollections } from "./reports.js";
import { showRerun } from "./rerun.js";
import { showSearch } from "./search.js";
import { showWorkflows } from "./workflows.js";

const VIEWS = { search: showSearch, collections: showCollections, audit: showAudit, changes: showChanges, workflows: showWorkflows };

function route() {
  // A fragment is never sent to a server. The token leaves the address, which may be shared.
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", location.hash.slice("#token=".length));
    history.replaceState(null, "", changed({}));
  }
  const view = Object.keys(VIEWS).find((name) => name === current().get("view")) ?? "search";
  const isArriving = byId(view).hidden;
  for (const name in VIEWS) {
    const link = byId(`to-${name}`);
    byId(name).hidden = name !== view;
    link.setAttribute("href", changed({ ...OVERLAYS, check: "", view: name === "search" ? "" : name }));
    link.ariaCurrent = name === view ? "page" : null;
  }
  document.title = `${byId(`to-${view}`).textContent} · Scanner`;
  document.querySelector(".skip").hidden = view !== "search";
  VIEWS[view]({ isForced: isArriving });
  showItem();
  showRerun();
}

for (const name in VIEWS) byId(`to-${name}`).addEventListener("click", follow);
addEventListener("popstate", route);
route();
