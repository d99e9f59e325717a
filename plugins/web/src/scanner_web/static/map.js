// A map in plain degrees. The world is drawn three times in a row, so a view may span the antimeridian.

import { show, svg } from "./elements.js";

const TURNS = [-360, 0, 360];
const NARROWEST = 50;

const unwrapped = ([west, south, east, north]) => [west, south, west > east ? east + 360 : east, north];
const wrapped = (longitude) => (Math.abs(longitude) <= 180 ? longitude : longitude - 360 * Math.round(longitude / 360));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Gives x, y, width and height of a view that holds the boxes, centred near 0 or, if that is tighter, 180.
function frame(boxes) {
  const extent = (all) => [0, 1, 2, 3].map((edge) => Math[edge < 2 ? "min" : "max"](...all.map((box) => box[edge])));
  const plain = boxes.map(unwrapped);
  const shifted = plain.map(([w, s, e, n]) => (w < 0 ? [w + 360, s, e + 360, n] : [w, s, e, n]));
  const [west, south, east, north] = [extent(plain), extent(shifted)].sort((a, b) => a[2] - a[0] - (b[2] - b[0]))[0];
  const width = Math.max(1.2 * (east - west), 2.4 * (north - south), NARROWEST);
  if (!boxes.length || width >= 360) return [-180, -90, 360, 180];
  return [(west + east - width) / 2, clamp(-(south + north) / 2 - width / 4, -90, 90 - width / 2), width, width / 2];
}

export function drawMap(boxes, chosen, choose) {
  const view = frame(chosen ? [...boxes, chosen] : boxes);
  const least = view[2] / 90;

  function outline(box) {
    const [west, south, east, north] = unwrapped(box);
    const [width, height] = [Math.max(east - west, least), Math.max(north - south, least)];
    return TURNS.map((turn) => svg("rect", {
      x: (west + east - width) / 2 + turn, y: -(south + north + height) / 2, width, height,
      class: width > 0.9 * view[2] && "vast",
    }));
  }

  const highlighted = svg("g", { class: "highlighted" });
  const selection = svg("g", { class: "selection" }, chosen && outline(chosen));
  const element = svg("svg", { class: "map", viewBox: view.join(" "), role: "img", "aria-label": "Map of footprints" },
    TURNS.map((x) => svg("use", { href: "/static/land.svg#land", x })),
    ["covered", "footprints"].map((layer) => svg("g", { class: layer }, boxes.map(outline))),
    highlighted,
    selection);
  if (choose) selectByDragging(element, least, (box) => show(selection, box && outline(box)), chosen, choose);
  return { element, highlight: (box) => show(highlighted, box && outline(box)) };
}

function selectByDragging(element, least, preview, chosen, choose) {
  let start;
  const at = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());
  const rounded = (degrees) => Math.round(degrees * 10) / 10;

  function boxTo(event) {
    const end = at(event);
    const [west, east] = [start.x, end.x].sort((a, b) => a - b);
    const [south, north] = [-start.y, -end.y].map((y) => clamp(y, -90, 90)).sort((a, b) => a - b);
    if (east - west < least) return null;
    return (east - west >= 360 ? [-180, south, 180, north] : [wrapped(west), south, wrapped(east), north]).map(rounded);
  }

  function finish(box) {
    start = null;
    if (box) choose(box);
    else preview(chosen);
  }

  element.classList.add("selectable");
  element.addEventListener("pointerdown", (event) => {
    start = at(event);
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => start && preview(boxTo(event)));
  element.addEventListener("pointerup", (event) => start && finish(boxTo(event)));
  element.addEventListener("pointercancel", () => finish(null));
}
