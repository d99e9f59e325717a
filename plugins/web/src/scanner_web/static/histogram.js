// The time histogram. A bar, or a range of bars, narrows the search to its period.

import { byId, html, show } from "./elements.js";
import { narrow } from "./form.js";
import { many } from "./words.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };
const HINT = "Drag across the bars, or use Shift and the arrow keys.";

export function showHistogram(bars, noun) {
  const most = Math.max(...bars.map((bar) => bar.count), 1);
  const note = (words = HINT) => (byId("time-note").textContent = words);
  const within = (at) => Math.min(Math.max(at, 0), bars.length - 1);
  let anchor = null; // The bar at which a range begins, while one is being chosen.

  const range = (at) => [Math.min(anchor ?? at, at), Math.max(anchor ?? at, at)];
  const ends = ([low, high]) => [...new Set([bars[low].first, bars[high].last])];
  const describe = (at) => `${ends([at, at]).join(" to ")}: ${many(bars[at].count, noun)}`;

  function preview(at) {
    const [low, high] = range(at);
    buttons.forEach((button, each) => button.classList.toggle("chosen", anchor !== null && each >= low && each <= high));
    note(low === high ? describe(at) : ends([low, high]).join(" to "));
  }

  function cancel() {
    anchor = null;
    preview(0);
    note();
  }

  function choose(at) {
    const time = ends(range(at)).join("/");
    cancel();
    narrow({ time });
  }

  function move(event, at) {
    if (event.key === "Escape") cancel();
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    anchor = event.shiftKey ? anchor ?? at : null;
    buttons[within(at + STEPS[event.key])].focus();
  }

  function barAt(event) {
    const { left, width } = strip.getBoundingClientRect();
    return within(Math.floor(((event.clientX - left) / width) * bars.length));
  }

  const buttons = bars.map(({ count }, at) => {
    const button = html("button", {
      "aria-label": describe(at), tabindex: at ? -1 : 0, "data-key": "bar",
      onclick: (event) => event.detail === 0 && choose(at), // A pointer's click is handled by the strip.
      onfocus: () => preview(at), onkeydown: (event) => move(event, at),
    });
    button.style.setProperty("--share", `${count && Math.max((100 * count) / most, 1.5)}%`);
    return button;
  });
  const strip = html("div", {
    class: "bars", role: "toolbar", "aria-label": "Periods",
    onpointerdown: (event) => {
      if (event.button) return;
      anchor = barAt(event);
      strip.setPointerCapture(event.pointerId);
    },
    onpointermove: (event) => preview(barAt(event)),
    onpointerup: (event) => strip.hasPointerCapture(event.pointerId) && choose(barAt(event)),
    onpointercancel: cancel, onpointerleave: cancel,
    onfocusout: (event) => strip.contains(event.relatedTarget) || cancel(),
  }, buttons);
  const ticks = [bars[0]?.first, bars.length > 4 && bars[bars.length >> 1].first, bars.at(-1)?.last];
  note();
  byId("histogram").closest("section").hidden = !bars.length;
  show(byId("histogram"),
    html("span", { class: "muted" }, many(most, noun)),
    strip,
    html("div", { class: "ticks muted" }, [...new Set(ticks)].map((tick) => tick && html("span", {}, tick))));
}
