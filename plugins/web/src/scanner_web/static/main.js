import { changed, current, follow } from "./address.js";
import { byId } from "./elements.js";
import { showItem } from "./item.js";
import { showSearch } from "./search.js";
import { showWorkflows } from "./workflows.js";

function route() {
  // A fragment is never sent to a server. The token leaves the address, which may be shared.
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", location.hash.slice("#token=".length));
    history.replaceState(null, "", changed({}));
  }
  const view = current().get("view") === "workflows" ? "workflows" : "search";
  for (const name of ["search", "workflows"]) {
    const link = byId(`to-${name}`);
    byId(name).hidden = name !== view;
    link.setAttribute("href", changed({ view: name === "search" ? "" : name, item: "" }));
    link.ariaCurrent = name === view ? "page" : null;
  }
  document.title = `${byId(`to-${view}`).textContent} · Scanner`;
  if (view === "search") showSearch();
  else showWorkflows();
  showItem(current().get("item"));
}

for (const id of ["to-search", "to-workflows"]) byId(id).addEventListener("click", follow);
addEventListener("popstate", route);
route();
