// The time histogram. Each bar is a button that narrows the search to its period.

import { change } from "./address.js";
import { byId, html, show } from "./elements.js";
import { many } from "./words.js";

const STEPS = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" };

export function showHistogram(bars, noun) {
  const most = Math.max(...bars.map((bar) => bar.count), 1);
  const note = (words = "Choose a bar to narrow the time.") => (byId("time-note").textContent = words);
  const buttons = bars.map(({ first, last, count }, at) => {
    const words = `${first === last ? first : `${first} to ${last}`}: ${many(count, noun)}`;
    const button = html("button", {
      "aria-label": words, tabindex: at ? -1 : 0, "data-key": "bar",
      onclick: () => change({ time: first === last ? first : `${first}/${last}` }),
      onpointerenter: () => note(words), onfocus: () => note(words),
      onpointerleave: () => note(), onblur: () => note(),
      onkeydown: (event) => event.target[STEPS[event.key]]?.focus(),
    });
    button.style.setProperty("--share", `${count && Math.max((100 * count) / most, 1.5)}%`);
    return button;
  });
  const ticks = [bars[0]?.first, bars.length > 4 && bars[bars.length >> 1].first, bars.at(-1)?.last];
  note();
  byId("histogram").closest("section").hidden = !bars.length;
  show(byId("histogram"),
    html("span", { class: "muted" }, many(most, noun)),
    html("div", { class: "bars", role: "toolbar", "aria-label": "Periods" }, buttons),
    html("div", { class: "ticks muted" }, [...new Set(ticks)].map((tick) => tick && html("span", {}, tick))));
}
