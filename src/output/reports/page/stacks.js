// The call tree, from the top down and from the bottom up. In both, a frame has a `subject`, a
// `parent`, `children` with the widest first, and a `total` and a `self` amount.

const widestFirst = (frames) =>
  frames.filter((frame) => frame.total.after > 0).sort((a, b) => b.total.after - a.total.after);

// An old profile without stacks leaves `before` out.
function sumOf(amounts) {
  const sum = (side) => amounts.reduce((total, amount) => total + amount[side], 0);
  return {
    after: sum("after"),
    before: amounts[0]?.before === undefined ? undefined : sum("before"),
  };
}

// Its callers are only worked out once they are looked at. Each of its `paths` is a stack that
// ends in the frame `leaf`, followed up as far as the frame `reached`.
class BottomUpFrame {
  #children;

  constructor(subject, parent, paths, total = sumOf(paths.map((path) => path.leaf.self))) {
    Object.assign(this, { subject, parent, paths, total, self: total });
    this.spender = parent.spender ?? subject;
  }

  get children() {
    this.#children ??= this.#findCallers();
    return this.#children;
  }

  #findCallers() {
    const longer = this.paths
      .filter(({ reached }) => reached.parent.parent)
      .map(({ leaf, reached }) => ({ leaf, reached: reached.parent }));
    const callers = [...groupBy(longer, (path) => path.reached.subject)];
    return widestFirst(callers.map(([subject, paths]) => new BottomUpFrame(subject, this, paths)));
  }
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function topFrame(children) {
  return { subject: { name: "all stacks", fullName: "all stacks" }, children };
}

export class TopDown {
  // `frames` have their parents before them, and `parent` is a row.
  constructor(frames) {
    this.frames = frames;
    this.top = topFrame([]);
    for (const frame of frames) {
      frame.parent = frames[frame.parent] ?? this.top;
      frame.children = [];
      frame.parent.children.push(frame);
    }
    this.top.total = sumOf(this.top.children.map((frame) => frame.total));
    for (const frame of [this.top, ...frames]) frame.children = widestFirst(frame.children);
  }

  // A test of whether a frame, or any beneath it, is of one of these functions.
  leadsTo(subjects) {
    const found = new Set();
    for (const frame of [...this.frames].reverse()) {
      if (frame.total.after > 0 && subjects.has(frame.subject)) found.add(frame);
      if (found.has(frame)) found.add(frame.parent);
    }
    return (frame) => found.has(frame);
  }
}

export class BottomUp {
  #frames;

  // The first level comes from `nodes`, so that it is right even where frames were left out.
  constructor({ frames, top }, nodes) {
    this.#frames = frames;
    this.top = topFrame([]);
    const ends = frames.filter(({ self }) => self.after > 0 || self.before > 0);
    const paths = groupBy(
      ends.map((leaf) => ({ leaf, reached: leaf })),
      (path) => path.leaf.subject,
    );
    const first = nodes.map(
      ({ subject, self }) => new BottomUpFrame(subject, this.top, paths.get(subject) ?? [], self),
    );
    this.top.total = first.length ? sumOf(first.map((frame) => frame.total)) : top.total;
    this.top.children = widestFirst(first);
  }

  leadsTo(subjects) {
    const found = new Set();
    for (const frame of this.#frames) {
      if (subjects.has(frame.subject) || found.has(frame.parent)) found.add(frame);
    }
    const passesOne = ({ leaf, reached }) => leaf.self.after > 0 && found.has(reached);
    return (frame) => subjects.has(frame.subject) || frame.paths.some(passesOne);
  }
}
