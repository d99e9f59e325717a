// The address holds the whole state of the page, so that it can be bookmarked, shared and gone back to.

export const current = () => new URLSearchParams(location.search);

// Gives the address with some parameters replaced. A list repeats one, and "" or [] removes it.
export function changed(changes) {
  const parameters = current();
  for (const [name, value] of Object.entries(changes)) {
    parameters.delete(name);
    for (const each of value === "" ? [] : [value].flat()) parameters.append(name, each);
  }
  return parameters.size ? `/?${parameters}` : "/";
}

export function visit(url) {
  if (url !== location.pathname + location.search) history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const change = (changes) => visit(changed(changes));

export function toggle(facet, value) {
  const chosen = current().getAll(`f.${facet}`);
  change({ [`f.${facet}`]: chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value] });
}

// The click handler of a link within the page.
export function follow(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  visit(event.currentTarget.getAttribute("href"));
}
