// The address holds the whole state of the page, so that it can be bookmarked, shared and gone back to.

// The parameters that open a dialog over a view.
export const OVERLAYS = { item: "", asset: "", rerun: "" };

export const current = () => new URLSearchParams(location.search);

// Returns the address with some parameters replaced. A list repeats one, and "" or [] removes it.
export function changed(changes) {
  const parameters = current();
  for (const [name, value] of Object.entries(changes)) {
    parameters.delete(name);
    for (const each of value === "" ? [] : [value].flat()) parameters.append(name, each);
  }
  return parameters.size ? `/?${parameters}` : "/";
}

export function visit(url, { replace = false } = {}) {
  const here = location.pathname + location.search;
  if (replace) history.replaceState(history.state, "", url);
  else if (url !== here) history.pushState({ from: here }, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const change = (changes, options) => visit(changed(changes), options);

// Closing a dialog undoes the step that opened it, so that Back does not open it again.
export function closeWithAddress(dialog, parameter) {
  dialog.addEventListener("close", () => {
    if (dialog.open || !current().has(parameter)) return;
    if (history.state?.from === changed(OVERLAYS)) history.back();
    else change(OVERLAYS, { replace: true });
  });
}

// The click handler of a link within the page.
export function follow(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  visit(event.currentTarget.getAttribute("href"));
}
