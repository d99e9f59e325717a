// A bar that shows a period, and its gaps, on a longer axis.

import { html, svg } from "./elements.js";
import { many } from "./words.js";

const WIDTH = 1000;
const NARROWEST = 4;

export function timeline(axis, covered, gaps = []) {
  const [first, last] = axis.map(Date.parse);
  const x = (time) => ((WIDTH - NARROWEST) * (Date.parse(time) - first)) / (last - first || 1);
  const bar = ([start, end], kind) =>
    svg("rect", { class: kind, x: x(start), width: x(end) - x(start) + NARROWEST, height: 1 });
  const days = (times) => times.map((time) => time.slice(0, 10));
  const label = `${days(covered).join(" to ")}${gaps.length ? `, with ${many(gaps.length, "gap")}` : ""}`;
  return [
    svg("svg", { class: "timeline", viewBox: `0 0 ${WIDTH} 1`, preserveAspectRatio: "none", role: "img", "aria-label": label },
      bar(covered, "data"), gaps.map((gap) => bar(gap, "gap"))),
    html("div", { class: "ticks muted" }, days(axis).map((day) => html("span", {}, day))),
  ];
}
