// The call graph: Graphviz's picture, with pan, zoom and selection.
import { byId, isTextKey, onKeys } from "./dom.js";

// Scales are in pixels for each point of the picture.
const LARGEST_FIT = 1.5;
const LARGEST_SCALE = 8;
const LEGIBLE_SCALE = 0.9;
const ZOOM_STEP = 1.3;
const PAN_STEP = 60;
const MARGIN = 10;
const SHORTEST_DRAG = 4;

// Takes the title, "n3" or "n3->n7", and returns the numbers of those boxes.
function takeBoxNumbers(group) {
  const title = group.querySelector("title");
  title.remove();
  return title.textContent.match(/\d+/g).map((number) => number - 1);
}

// The extent of what is drawn, in the units of the viewBox.
function measure(svg, drawing) {
  const box = drawing.getBBox();
  const { a: scale, e: left, f: top } = drawing.transform.baseVal.consolidate().matrix;
  const { x, y, width, height } = svg.viewBox.baseVal;
  if (!box.width) return { x, y, width, height };
  return {
    x: scale * box.x + left - MARGIN,
    y: scale * box.y + top - MARGIN,
    width: scale * box.width + 2 * MARGIN,
    height: scale * box.height + 2 * MARGIN,
  };
}

// The page has its own header and background. Returns the extent of what is left.
function crop(svg) {
  const drawing = svg.querySelector(".graph");
  for (const part of drawing.querySelectorAll(":scope > :not(.node, .edge)")) part.remove();
  const extent = measure(svg, drawing);
  for (const size of ["width", "height"]) svg.removeAttribute(size);
  svg.style.setProperty("--natural-width", `${extent.width}pt`);
  setViewBox(svg, extent);
  return extent;
}

function setViewBox(svg, { x, y, width, height }) {
  svg.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
}

// A second picture stands in on paper for one that is dark or too large.
function preparePrinted() {
  const svg = byId("printed").querySelector("svg");
  if (svg) crop(svg);
  byId("graph").classList.toggle("has-printed", Boolean(svg));
  byId("printed").classList.add("on-paper");
}

export class Graph {
  #stage = byId("stage");
  #svg = this.#stage.querySelector("svg");
  #boxes = [];
  #arrows = [];
  #extent;
  #camera = null; // null while the whole picture is kept in view
  #pointers = new Map();
  #dragged = 0;

  constructor(profile, select) {
    const drawing = this.#svg.querySelector(".graph");
    this.#extent = crop(this.#svg);
    preparePrinted();
    for (const view of drawing.querySelectorAll(".node")) this.#adoptBox(view, profile, select);
    this.#adoptArrows(drawing, profile);
    this.#listenToPointers();
    this.#listenToControls();
    new ResizeObserver(() => this.#aim(this.#camera)).observe(this.#stage);
    addEventListener("beforeprint", () => setViewBox(this.#svg, this.#extent));
    addEventListener("afterprint", () => this.#aim(this.#camera));
    this.#aim(null);
  }

  show({ selected, matches }) {
    const near = new Set();
    for (const { view, from, to } of this.#arrows) {
      const touches = from.subject === selected || to.subject === selected;
      if (touches) near.add(from).add(to);
      view.classList.toggle("near", touches);
    }
    for (const box of this.#boxes) {
      box.view.classList.toggle("selected", box.subject === selected);
      box.view.classList.toggle("near", near.has(box));
      box.view.classList.toggle("match", Boolean(matches?.has(box.subject)));
    }
    this.#svg.classList.toggle("narrowed", Boolean(this.#svg.querySelector(".selected, .match")));
  }

  // Brings a function's box to the middle, if it has one that is out of sight or too small to read.
  reveal(subject) {
    const view = this.#boxes.find((box) => box.subject === subject)?.view;
    if (!view || !this.#stage.clientWidth) return;
    this.#aim(this.#camera);
    const box = view.getBoundingClientRect();
    const stage = this.#stage.getBoundingClientRect();
    const { scale } = this.#current();
    const isAcross = box.left >= stage.left && box.right <= stage.right;
    const isDown = box.top >= stage.top && box.bottom <= stage.bottom;
    if (isAcross && isDown && scale >= LEGIBLE_SCALE / 2) return;
    const middle = this.#pointAt(box.left + box.width / 2, box.top + box.height / 2);
    this.#aim({ x: middle.x, y: middle.y, scale: Math.max(scale, LEGIBLE_SCALE) });
  }

  focus() {
    this.#stage.focus();
  }

  #adoptBox(view, profile, select) {
    const [number] = takeBoxNumbers(view);
    const { subject, isCold } = profile.boxes[number];
    this.#boxes[number] = { subject, view };
    view.classList.toggle("cold", Boolean(isCold));
    view.setAttribute("tabindex", "0");
    view.setAttribute("role", "button");
    view.setAttribute("aria-label", subject.name);
    view.addEventListener("click", () => this.#dragged < SHORTEST_DRAG && select(subject));
    view.addEventListener("keyup", (event) => event.key === "Tab" && this.reveal(subject));
    onKeys(view, { Enter: () => select(subject), " ": () => select(subject) });
  }

  #adoptArrows(drawing, profile) {
    const heaviest = profile.arrows.filter((arrow) => arrow.isHeaviest);
    for (const view of drawing.querySelectorAll(".edge")) {
      const [from, to] = takeBoxNumbers(view);
      if (heaviest.some((arrow) => arrow.from === from && arrow.to === to)) {
        view.classList.add("heaviest");
      }
      this.#arrows.push({ view, from: this.#boxes[from], to: this.#boxes[to] });
    }
  }

  #whole() {
    const { x, y, width, height } = this.#extent;
    const { clientWidth, clientHeight } = this.#stage;
    const scale = Math.min(clientWidth / width, clientHeight / height, LARGEST_FIT);
    return { x: x + width / 2, y: y + height / 2, scale };
  }

  #current() {
    return this.#camera ?? this.#whole();
  }

  #aim(camera) {
    this.#camera = camera;
    const { x, y, scale } = this.#current();
    const width = this.#stage.clientWidth / scale;
    const height = this.#stage.clientHeight / scale;
    if (matchMedia("print").matches) setViewBox(this.#svg, this.#extent);
    else if (width && height)
      setViewBox(this.#svg, { x: x - width / 2, y: y - height / 2, width, height });
  }

  #pointAt(clientX, clientY) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.#svg.getScreenCTM().inverse());
  }

  #pan(right, down) {
    const { x, y, scale } = this.#current();
    this.#aim({ x: x + right / scale, y: y + down / scale, scale });
  }

  #zoom(factor, fixed = this.#current()) {
    const { x, y, scale } = this.#current();
    const next = Math.min(Math.max(scale * factor, this.#whole().scale / 2), LARGEST_SCALE);
    const shrink = scale / next;
    this.#aim({
      x: fixed.x + (x - fixed.x) * shrink,
      y: fixed.y + (y - fixed.y) * shrink,
      scale: next,
    });
  }

  // One pointer pans, and two pinch.
  #follow(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    const other = [...this.#pointers.values()].find((pointer) => pointer !== last);
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    this.#pointers.set(event.pointerId, event);
    this.#dragged += apart(event, last);
    if (other) {
      const factor = apart(event, other) / Math.max(apart(last, other), 1);
      this.#zoom(factor, this.#pointAt(other.clientX, other.clientY));
    } else if (this.#dragged >= SHORTEST_DRAG) {
      this.#pan(last.clientX - event.clientX, last.clientY - event.clientY);
    }
  }

  #listenToPointers() {
    this.#stage.addEventListener("pointerdown", (event) => {
      this.#dragged = 0;
      if (event.button === 0) this.#pointers.set(event.pointerId, event);
    });
    addEventListener("pointermove", (event) => this.#follow(event));
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
    const onWheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaMode ? 30 * event.deltaY : event.deltaY;
      this.#zoom(ZOOM_STEP ** (-pixels / 100), this.#pointAt(event.clientX, event.clientY));
    };
    this.#stage.addEventListener("wheel", onWheel, { passive: false });
  }

  #listenToControls() {
    const zoomIn = () => this.#zoom(ZOOM_STEP);
    const zoomOut = () => this.#zoom(1 / ZOOM_STEP);
    const fit = () => this.#aim(null);
    byId("zoom-in").onclick = zoomIn;
    byId("zoom-out").onclick = zoomOut;
    byId("zoom-fit").onclick = fit;
    const anywhere = (action) => (event) => !byId("graph").hidden && !isTextKey(event) && action();
    onKeys(document, {
      "+": anywhere(zoomIn),
      "=": anywhere(zoomIn),
      "-": anywhere(zoomOut),
      0: anywhere(fit),
    });
    onKeys(byId("graph"), {
      ArrowLeft: () => this.#pan(-PAN_STEP, 0),
      ArrowRight: () => this.#pan(PAN_STEP, 0),
      ArrowUp: () => this.#pan(0, -PAN_STEP),
      ArrowDown: () => this.#pan(0, PAN_STEP),
    });
  }
}
