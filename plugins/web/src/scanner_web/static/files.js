// Ways to get the files of a search: their paths, and code that fetches them.

import { html, notice, show } from "./elements.js";
import { ask, request } from "./server.js";
import { many, sentence } from "./words.js";

export function filesPanel(query) {
  const state = html("div", { role: "status" });
  const snippets = html("div");
  const reporting = (action) => async () => {
    show(state, html("p", { class: "muted" }, "Working…"));
    await action().then(
      (done) => show(state, done && html("p", { class: "muted" }, done)),
      (error) => show(state, notice(sentence(error.message))));
  };
  const button = (label, action, name) => html("button", { onclick: reporting(action), "aria-label": name }, label);
  const paths = async () => (await request(`/api/paths?${query}`)).blob();

  async function copyPaths() {
    const lines = await (await paths()).text();
    return copy(lines, many(lines.split("\n").length - 1, "path"));
  }

  async function download() {
    const href = URL.createObjectURL(await paths());
    html("a", { href, download: "paths.txt" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async function listSnippets() {
    show(snippets, Object.entries(await ask(`/api/snippets?${query}`)).map(([name, code]) => [
      html("div", { class: "heading" },
        html("b", {}, name), button("Copy", () => copy(code, `the ${name} snippet`), `Copy the ${name} snippet`)),
      html("pre", {}, html("code", {}, code)),
    ]));
  }

  const ontoggle = (event) => event.target.open && reporting(listSnippets)();
  return html("details", { class: "files", ontoggle },
    html("summary", {}, "Get the files"),
    html("div", { class: "buttons" }, button("Copy all paths", copyPaths), button("Download the list", download), state),
    snippets);
}

async function copy(content, what) {
  if (!navigator.clipboard) throw new Error("browsers copy only on localhost or HTTPS. Download the list, or select the text");
  await navigator.clipboard.writeText(content);
  return `Copied ${what}.`;
}
