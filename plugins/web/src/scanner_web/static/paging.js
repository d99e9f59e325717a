// A list with a "Show more" button. It owns its position, so a late reply cannot reach another list.

import { html, notice, show } from "./elements.js";
import { sentence } from "./words.js";

// `first` and what `load(next)` returns are pages: `rows`, and `next` if there are more.
export function pagedList(list, first, draw, load, label = "Show more") {
  let next, isLoading;
  const button = html("button", { onclick: more }, label);
  const failure = html("div");

  function add(page) {
    const rows = page.rows.map(draw);
    list.append(...rows);
    next = page.next;
    button.hidden = !next;
    return rows;
  }

  async function more() {
    if (isLoading) return;
    isLoading = button.ariaDisabled = true;
    show(failure);
    try {
      const page = await load(next);
      const hadFocus = document.activeElement === button;
      const [row] = add(page);
      if (row && hadFocus) (row.querySelector("a, summary") ?? Object.assign(row, { tabIndex: -1 })).focus();
    } catch (error) {
      show(failure, notice(sentence(error.message)));
    }
    isLoading = button.ariaDisabled = false;
  }

  add(first);
  return [list, html("div", { class: "more" }, failure, button)];
}
