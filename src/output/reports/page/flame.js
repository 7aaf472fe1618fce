// The flame graph. Only the frames that can be seen are made.
import { button, byId, element, onKeys } from "./dom.js";
import { counted, formatMark, formatShare } from "./words.js";

const NARROWEST_FRAME = 0.002;
const NARROWEST_LABEL = 0.02;
const MOST_FRAMES = 3000;
const MOST_LEVELS = 200;
const PRINTED_LEVELS = 50;
const ANCESTORS_SHOWN = 8;

// A zoom is the way down to a frame, as each child's place among its siblings: "0.2.0".
function findFrame(top, zoom) {
  let frame = top;
  for (const place of zoom.split(".").filter(Boolean)) {
    if (!/^\d+$/.test(place) || !frame.children[place]) break;
    frame = frame.children[place];
  }
  return frame;
}

function lineTo(root) {
  const line = [];
  for (let frame = root; frame; frame = frame.parent) line.push(frame);
  return line.reverse();
}

function zoomTo(root) {
  const [, ...line] = lineTo(root);
  return line.map((frame) => frame.parent.children.indexOf(frame)).join(".");
}

// The frame across the whole width, under its ancestors. One row stands for those past `most`.
function placeAncestors(root, most) {
  const rows = lineTo(root).map((frame) => ({ frame }));
  const skipped = rows.length - most - 2;
  if (skipped > 1) rows.splice(1, skipped, { skipped });
  return rows.map((row, level) => ({ ...row, level, left: 0, width: 1 }));
}

// Adds descendants a level at a time, and returns whether it had to stop early. Where frames are
// too small or deep to draw, one that `isWanted` gets a sliver.
function placeDescendants(places, isWanted) {
  const { frame: root, level: first } = places.at(-1);
  let isCut = false;
  for (let i = places.length - 1; i < places.length; i++) {
    const above = places[i];
    let [left, free] = [above.left, 0];
    for (const frame of above.isSliver ? [] : above.frame.children) {
      const width = frame.total.after / root.total.after;
      const place = { frame, level: above.level + 1, left, width, above };
      const hasRoom = places.length < MOST_FRAMES && above.level - first < MOST_LEVELS;
      isCut ||= !hasRoom && width >= NARROWEST_FRAME;
      if (hasRoom && width >= NARROWEST_FRAME) {
        places.push(place);
      } else if (!isWanted) {
        break;
      } else if (left >= free && isWanted(frame)) {
        places.push({ ...place, isSliver: true });
        free = left + NARROWEST_FRAME;
      }
      left += width;
    }
  }
  return isCut;
}

// A frame holds part of a function's cost. It takes the function's verdict if it moved the same
// way, and by more than its part of the noise.
function judge(part, whole) {
  if (part.before === undefined) return part;
  const portion = (part.before + part.after) / (whole.before + whole.after);
  const isMarked = whole.verdict * (part.after - part.before) > whole.noise * Math.sqrt(portion);
  return { ...part, verdict: isMarked ? whole.verdict : 0 };
}

function changeTint({ before, after, verdict }, whole) {
  if (!verdict) return "plain";
  const size = Math.abs(after - before) / whole;
  return `${verdict > 0 ? "slower" : "faster"}-${size >= 0.2 ? 3 : size >= 0.05 ? 2 : 1}`;
}

// A frame's colour, and its figures with the most telling first.
function describeFrame(slice, frame) {
  const node = slice.nodeOf(frame.spender ?? frame.subject);
  if (!slice.compares) {
    const heat = slice.nodeOf(frame.subject)?.self.after / slice.whole;
    const share = formatShare(frame.total.after / slice.whole);
    const tint = heat >= 0.2 ? "hot" : heat >= 0.05 ? "warm" : "plain";
    return { tint, figures: [share, slice.describe(frame.total)] };
  }
  if (!node) return { tint: "plain", figures: [slice.describe(frame.total)] };
  const self = frame.self.before === undefined ? node.self : judge(frame.self, node.self);
  const total = judge(frame.total, frame.spender ? node.self : node.total);
  const isAllSelf = self.before === total.before && self.after === total.after;
  const mark = formatMark(self, slice.inShares);
  const figures = isAllSelf
    ? [mark, slice.describe({ ...total, verdict: 0 })]
    : [mark && `self ${mark}`, slice.describe(total), mark && `self ${slice.describe(self)}`];
  return { tint: changeTint(self, slice.wholeBefore), figures: figures.filter(Boolean) };
}

function explainColours({ compares, inShares, noun }) {
  if (!compares) return `Orange = the function's self ${noun} is at least 5%, red = at least 20%.`;
  const what = inShares ? `the share of self ${noun}` : `self ${noun}`;
  const steps = inShares ? "5 and 20 points" : "5% and 20% of the old whole";
  return `Yellow to red = ${what} grew there, blue = fell; darker from ${steps}.`;
}

export class Flame {
  #area = byId("frames");
  #places = [];
  #select;
  #state = {};
  #root;
  #ancestorsShown;

  constructor(address, select) {
    this.#select = select;
    byId("top-down").onclick = () => address.go({ stacks: "", zoom: "" });
    byId("bottom-up").onclick = () => address.go({ stacks: "bottom-up", zoom: "" });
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
  }

  show(state) {
    const { slice, isBottomUp, zoom, matches, selected } = state;
    const root = slice.hasStacks ? findFrame(slice.tree(isBottomUp).top, zoom) : null;
    const isNew = root !== this.#root || matches !== this.#state.matches;
    if (root !== this.#root) this.#ancestorsShown = ANCESTORS_SHOWN;
    this.#root = root;
    this.#state = state;
    if (root && isNew) this.#draw();
    for (const { frame, view } of this.#places) {
      view.classList.toggle("selected", frame?.subject === selected);
    }
  }

  reveal(subject) {
    if (this.#root.subject === subject) return;
    this.#area.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  }

  focus() {
    this.#area.querySelector('[tabindex="0"]').focus();
  }

  #below(place) {
    return this.#places.find(
      (next) => next.level === place.level + 1 && (next.above === place || !next.above),
    );
  }

  #skippedView(skipped) {
    const onclick = () => {
      this.#ancestorsShown += MOST_LEVELS;
      this.#draw();
    };
    const text = `⋯ ${counted(skipped, "more frame")}`;
    return button(
      { className: "ancestor skipped", tabIndex: -1, onclick },
      element("span", {}, text),
    );
  }

  #frameView({ frame, width, above, isSliver }) {
    const { slice, matches } = this.#state;
    const { subject, parent } = frame;
    const { tint, figures } = describeFrame(slice, frame);
    const isAncestor = !parent || (!above && frame !== this.#root);
    const view = button({
      className: isAncestor ? "ancestor" : tint,
      title: `${subject.name}\n${figures.join(" · ")}`,
      tabIndex: frame === this.#root ? 0 : -1,
      onclick: () => this.#select(parent ? subject : null, { zoom: zoomTo(frame) }),
    });
    view.classList.toggle("match", Boolean(isSliver || matches?.has(subject)));
    view.classList.toggle("sliver", Boolean(isSliver));
    if (width >= NARROWEST_LABEL) {
      const details = figures.map((text) => element("small", {}, text));
      view.append(element("span", {}, subject.name), ...details);
    }
    return view;
  }

  #draw() {
    const { slice, isBottomUp, matches } = this.#state;
    const hadFocus = this.#area.contains(document.activeElement);
    this.#places = placeAncestors(this.#root, this.#ancestorsShown);
    const isCut = placeDescendants(
      this.#places,
      matches && slice.tree(isBottomUp).leadsTo(matches),
    );
    for (const place of this.#places) {
      const { skipped, left, width, level } = place;
      place.view = skipped ? this.#skippedView(skipped) : this.#frameView(place);
      place.view.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; --level: ${level}`;
      place.view.classList.toggle("deep", level >= PRINTED_LEVELS);
    }
    this.#area.replaceChildren(...this.#places.map((place) => place.view));
    const levels = this.#places.at(-1).level + 1;
    this.#area.style.setProperty("--levels", levels);
    this.#area.style.setProperty("--printed-levels", Math.min(levels, PRINTED_LEVELS));
    this.#area.classList.toggle("compares", slice.compares);
    byId("top-down").setAttribute("aria-pressed", !isBottomUp);
    byId("bottom-up").setAttribute("aria-pressed", isBottomUp);
    this.#explain(isCut, levels);
    if (hadFocus) this.focus();
  }

  #explain(isCut, levels) {
    const { slice, isBottomUp, matches } = this.#state;
    const { compares, noun, framesLeftOut } = slice;
    const onScreen = (text) => element("span", { className: "on-screen" }, text);
    const onPaper = (text) => element("span", { className: "on-paper" }, text);
    byId("flame-note").replaceChildren(
      isBottomUp
        ? `Functions stand above their callers. Width = the top function's self ${noun}`
        : `Callers stand above their callees. Width = total ${noun}`,
      compares ? " in the new profile. " : ". ",
      explainColours(slice),
      framesLeftOut ? ` Left out as too narrow or deep: ${counted(framesLeftOut, "frame")}.` : "",
      matches ? onScreen(" Purple = a match, or a narrow frame that leads to one.") : "",
      onScreen(" Click a frame to zoom in, and the top one to zoom out."),
      isCut ? onScreen(" The stacks go deeper: zoom in on a low frame to see more.") : "",
      levels > PRINTED_LEVELS ? onPaper(` Only ${PRINTED_LEVELS} levels are printed.`) : "",
    );
  }
}
