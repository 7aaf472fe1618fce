// The flame graph, with callers above callees. Only the frames that can be seen are made.
import { button, byId, counted, element, onKeys } from "./dom.js";

const NARROWEST_FRAME = 0.002;
const NARROWEST_LABEL = 0.02;
const MOST_FRAMES = 3000;
const MOST_LEVELS = 200;
const PRINTED_LEVELS = 50;
const CALLERS_SHOWN = 6;

// The frame across the whole width, under its nearest callers and the top of all stacks.
function placeCallers(root, top) {
  const line = [];
  for (let frame = root; frame !== top && line.length <= CALLERS_SHOWN; frame = frame.parent) {
    line.unshift(frame);
  }
  return [top, ...line].map((frame, level) => ({ frame, level, left: 0, width: 1 }));
}

// Adds callees a level at a time, and returns whether it had to stop early.
function placeCallees(places) {
  const { frame: root, level: first } = places.at(-1);
  for (let i = places.length - 1; i < places.length; i++) {
    const above = places[i];
    let { left } = above;
    for (const frame of above.frame.children) {
      const width = frame.share / root.share;
      if (width < NARROWEST_FRAME) break;
      if (places.length >= MOST_FRAMES || above.level - first >= MOST_LEVELS) return true;
      places.push({ frame, level: above.level + 1, left, width, above });
      left += width;
    }
  }
  return false;
}

export class Flame {
  #area = byId("frames");
  #places = [];
  #profile;
  #select;
  #root;
  #marks = {};

  constructor(profile, select) {
    this.#profile = profile;
    this.#select = select;
    this.#root = profile.topFrame;
    this.#area.classList.toggle("compares", profile.compares);
    const step = (choose) => (event) => {
      const at = this.#places.findIndex((place) => place.view === event.target);
      choose(this.#places[at], at)?.view.focus();
    };
    const beside = (offset) =>
      step(({ level }, at) => {
        const next = this.#places[at + offset];
        return next?.level === level ? next : null;
      });
    onKeys(this.#area, {
      ArrowLeft: beside(-1),
      ArrowRight: beside(1),
      ArrowUp: step((place, at) => place.above ?? this.#places[at - 1]),
      ArrowDown: step((place) => this.#below(place)),
    });
    this.#draw();
  }

  mark(marks) {
    this.#marks = marks;
    const { selected, matches } = marks;
    for (const { frame, view } of this.#places) {
      view.classList.toggle("selected", frame.subject === selected);
      view.classList.toggle("match", Boolean(matches?.(frame.subject)));
    }
  }

  #below(place) {
    return this.#places.find(
      (next) => next.level === place.level + 1 && (next.above === place || !next.above),
    );
  }

  #zoom(frame) {
    this.#root = frame;
    this.#draw();
    this.#area.querySelector('[tabindex="0"]').focus();
    this.#select(frame.parent ? frame.subject : null);
  }

  #view({ frame, level, left, width, above }) {
    const { name, tint } = frame.subject;
    const isCaller = !above && frame !== this.#root;
    const view = button({
      className: isCaller || !frame.parent ? "caller" : tint,
      title: `${name}\n${frame.figures}`.trim(),
      tabIndex: frame === this.#root ? 0 : -1,
      onclick: () => this.#zoom(frame),
    });
    if (width >= NARROWEST_LABEL) {
      view.append(element("span", {}, name), element("small", {}, frame.figures));
    }
    view.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; --level: ${level}`;
    view.classList.toggle("deep", level >= PRINTED_LEVELS);
    return view;
  }

  #draw() {
    this.#places = placeCallers(this.#root, this.#profile.topFrame);
    const isCut = placeCallees(this.#places);
    for (const place of this.#places) place.view = this.#view(place);
    this.#area.replaceChildren(...this.#places.map((place) => place.view));
    const levels = this.#places.at(-1).level + 1;
    this.#area.style.setProperty("--levels", levels);
    this.#area.style.setProperty("--printed-levels", Math.min(levels, PRINTED_LEVELS));
    this.#explain(isCut, levels);
    this.mark(this.#marks);
  }

  #explain(isCut, levels) {
    const { compares, noun, framesLeftOut } = this.#profile;
    const onScreen = (text) => element("span", { className: "on-screen" }, text);
    const onPaper = (text) => element("span", { className: "on-paper" }, text);
    byId("flame-note").replaceChildren(
      `Callers stand above their callees. Width = total ${noun}`,
      compares
        ? ` in the new profile. Red = the function's self ${noun} grew, blue = it shrank.`
        : `. Orange = the function's self ${noun} is at least 5%, red = at least 20%.`,
      framesLeftOut ? ` Left out as too narrow or deep: ${counted(framesLeftOut, "frame")}.` : "",
      onScreen(" Click a frame to zoom in, and the top one to zoom out."),
      isCut ? onScreen(" The stacks go deeper: zoom in on a low frame to see more.") : "",
      levels > PRINTED_LEVELS ? onPaper(` Only ${PRINTED_LEVELS} levels are printed.`) : "",
    );
  }
}
