// A map in plain degrees. The world is drawn three times in a row, so a view may span the antimeridian.

import { html, show, svg } from "./elements.js";

const TURNS = [-360, 0, 360];
const NARROWEST = 50;
const CLOSEST = 2;
const WORLD = [-180, -90, 360, 180];

const unwrapped = ([west, south, east, north]) => [west, south, west > east ? east + 360 : east, north];
const wrapped = (longitude) => (Math.abs(longitude) <= 180 ? longitude : longitude - 360 * Math.round(longitude / 360));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Returns x, y, width and height of a view that holds the boxes, centred near 0 or, if that is tighter, 180.
function frame(boxes) {
  const extent = (all) => [0, 1, 2, 3].map((edge) => Math[edge < 2 ? "min" : "max"](...all.map((box) => box[edge])));
  const plain = boxes.map(unwrapped);
  const shifted = plain.map(([w, s, e, n]) => (w < 0 ? [w + 360, s, e + 360, n] : [w, s, e, n]));
  const [west, south, east, north] = [extent(plain), extent(shifted)].sort((a, b) => a[2] - a[0] - (b[2] - b[0]))[0];
  const width = Math.max(1.2 * (east - west), 2.4 * (north - south), NARROWEST);
  if (!boxes.length || width >= 360) return WORLD;
  return [(west + east - width) / 2, clamp(-(south + north) / 2 - width / 4, -90, 90 - width / 2), width, width / 2];
}

function outline(box, view) {
  const least = view[2] / 90;
  const [west, south, east, north] = unwrapped(box);
  const [width, height] = [Math.max(east - west, least), Math.max(north - south, least)];
  return TURNS.map((turn) => svg("rect", {
    x: (west + east - width) / 2 + turn, y: -(south + north + height) / 2, width, height,
    class: width > 0.9 * view[2] && "vast",
  }));
}

const land = () => TURNS.map((x) => svg("use", { href: "/static/land.svg#land", x }));

const footprints = (boxes, view) =>
  ["covered", "footprints"].map((layer) => svg("g", { class: layer }, boxes.map((box) => outline(box, view))));

export function stillMap(boxes) {
  const view = frame(boxes);
  return svg("svg", { class: "map still", viewBox: view.join(" "), role: "img", "aria-label": "Map of the footprint" },
    land(), footprints(boxes, view));
}

// Returns the box between two points of the map.
function boxBetween(start, end) {
  const [west, east] = [start.x, end.x].sort((a, b) => a - b);
  const [south, north] = [-start.y, -end.y].map((y) => clamp(y, -90, 90)).sort((a, b) => a - b);
  const box = east - west >= 360 ? [-180, south, 180, north] : [wrapped(west), south, wrapped(east), north];
  return box.map((degrees) => Math.round(degrees * 100) / 100);
}

// A map that can be moved and zoomed, and on which a box can be chosen.
export function explorableMap(choose) {
  let [view, boxes, chosen, start, isPlacedByHand] = [WORLD, [], null, null, false];
  const [shapes, highlighted, selection] = [null, "highlighted", "selection"].map((name) => svg("g", { class: name }));
  const preview = (box) => show(selection, box && outline(box, view));
  const at = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  const isMoving = () => mover.ariaPressed === "true";
  const dragged = (event) => (Math.abs(at(event).x - start.x) < view[2] / 90 ? null : boxBetween(start, at(event)));

  function redraw() {
    map.setAttribute("viewBox", view.join(" "));
    show(shapes, footprints(boxes, view));
    preview(chosen);
  }

  // Moves the centre by some degrees, and scales the view.
  function adjust(east, south, scale = 1) {
    const width = clamp(view[2] * scale, CLOSEST, 360);
    const [x, y] = [wrapped(view[0] + view[2] / 2 + east), view[1] + view[3] / 2 + south];
    view = [x - width / 2, clamp(y - width / 4, -90, 90 - width / 2), width, width / 2];
    isPlacedByHand = true;
    if (scale === 1) map.setAttribute("viewBox", view.join(" "));
    else redraw();
  }

  function fit() {
    if (boxes.length || chosen) view = frame(chosen ? [...boxes, chosen] : boxes);
    isPlacedByHand = false;
    redraw();
  }

  function finish(box) {
    start = null;
    if (box) choose(box);
    else preview(chosen);
  }

  const keys = {
    ArrowLeft: () => adjust(-view[2] / 4, 0), ArrowRight: () => adjust(view[2] / 4, 0),
    ArrowUp: () => adjust(0, -view[3] / 4), ArrowDown: () => adjust(0, view[3] / 4),
    "+": () => adjust(0, 0, 0.5), "-": () => adjust(0, 0, 2),
  };
  const map = svg("svg", {
    class: "map selectable", role: "application", tabindex: 0,
    "aria-label": "Map of footprints. The arrow keys move it, and plus and minus zoom.",
    onkeydown: (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    },
    onpointerdown: (event) => {
      if (event.button) return;
      start = at(event);
      map.setPointerCapture(event.pointerId);
    },
    onpointermove: (event) => {
      if (!start) return;
      if (isMoving()) adjust(wrapped(start.x - at(event).x), start.y - at(event).y);
      else preview(dragged(event));
    },
    onpointerup: (event) => start && finish(!isMoving() && dragged(event)),
    onpointercancel: () => finish(null),
  }, land(), shapes, highlighted, selection);
  const button = (words, name, onclick) => html("button", { "aria-label": name, title: name, onclick }, words);
  const mover = html("button", {
    "aria-pressed": "false", title: "Drag to move the map, and not to choose a box",
    onclick: () => (mover.ariaPressed = map.classList.toggle("moving")),
  }, "Pan");
  const controls = html("div", { class: "buttons map-controls" },
    button("←", "Move west", keys.ArrowLeft), button("→", "Move east", keys.ArrowRight),
    button("+", "Zoom in", keys["+"]), button("−", "Zoom out", keys["-"]), mover, button("Fit", null, fit),
    button("Search this view", null, () =>
      choose(boxBetween({ x: view[0], y: view[1] }, { x: view[0] + view[2], y: view[1] + view[3] }))));
  return {
    element: [html("div", { class: "frame" }, map, html("p", { class: "credit" }, "Made with Natural Earth")), controls],
    highlight: (box) => show(highlighted, box && outline(box, view)),
    update(...shown) {
      [boxes, chosen] = shown;
      if (isPlacedByHand || (!boxes.length && map.hasAttribute("viewBox"))) redraw();
      else fit();
    },
  };
}
