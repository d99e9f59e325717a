// Builds elements. Children that are strings always become text, never markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return show(node, children);
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const keyed = (node, key) => [...node.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);

export const focusOn = (node, key) => keyed(node, key)?.focus();

// Replaces a node's children. A new one takes the focus, and stays open, if the old one with its `data-key` did.
export function show(node, ...children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  const opened = [...node.querySelectorAll("[open] > summary[data-key]")];
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  for (const summary of opened) keyed(node, summary.dataset.key)?.parentElement.setAttribute("open", "");
  if (key) focusOn(node, key);
  return node;
}

export const facts = (pairs) =>
  html("dl", { class: "facts" },
    pairs.filter(([, value]) => value).map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));

export const notice = (text) => html("p", { class: "notice", role: "alert" }, withCode(text));

// Messages put names and commands between backticks.
export function withCode(message) {
  return message.split(/`([\w .:-]+)`/).map((part, at) => (at % 2 ? html("code", {}, part) : part));
}
