// The profile, from html/payload.c. A subject is a function, or a box that stands for several;
// its numbers are in each slice.
import { rowsOf, Slice } from "./slice.js";

const lastPart = (path) => path?.replace(/.*[/\\]/, "");

function placeOf(file, line, module) {
  return [file && line ? `${file}:${line}` : file, module].filter(Boolean).join(" · ");
}

function labelOf(thread) {
  if (!thread) return "";
  return `${thread.name ?? "thread"}${thread.id === null ? "" : ` [${thread.id}]`}`;
}

export class Profile {
  #slices;
  #made = new Map();
  #byKey = new Map();

  constructor(data) {
    const paths = data.paths.path ?? [];
    this.functions = rowsOf(data.functions).map(({ name, fullName, file, line, module }) => ({
      name,
      fullName: fullName ?? name,
      place: placeOf(paths[file], line, paths[module]),
      briefPlace: placeOf(lastPart(paths[file]), line, lastPart(paths[module])),
    }));
    this.#giveKeys();
    this.boxes = rowsOf(data.boxes).map((box) => ({
      ...box,
      subject: this.functions[box.function],
    }));
    for (const member of rowsOf(data.members)) {
      const { subject, isKernel } = this.boxes[member.box];
      subject.group ??= { isKernel, members: [] };
      subject.group.members.push(this.functions[member.function]);
    }
    this.arrows = rowsOf(data.arrows);
    this.#slices = data.slices;
    this.metrics = data.slices.filter((slice) => !slice.thread).map((slice) => slice.metric);
    this.metricsLeftOut = data.metricsLeftOut;
    this.drawnSlice = this.slice();
  }

  subject(key) {
    return this.#byKey.get(key) ?? null;
  }

  // The labels of the threads that a metric can be shown for, and how many more it has.
  threads(metric) {
    const [all, ...threads] = this.#slices.filter((slice) => slice.metric === metric);
    const labels = threads.map((slice) => labelOf(slice.thread));
    return { labels, leftOut: all.threadCount - labels.length };
  }

  // An unknown metric gives the first, and an unknown thread all of them.
  slice(metric, thread) {
    const known = this.metrics.includes(metric) ? metric : this.metrics[0];
    const own = this.#slices.filter((slice) => slice.metric === known);
    const data = own.find((slice) => labelOf(slice.thread) === thread) ?? own[0];
    if (!this.#made.has(data)) {
      const slice = new Slice(data, this.functions);
      this.#made.set(data, Object.assign(slice, { thread: labelOf(data.thread) }));
    }
    return this.#made.get(data);
  }

  // Keys name subjects in the page's address. Only full names can be the same.
  #giveKeys() {
    for (const [i, subject] of this.functions.entries()) {
      subject.key = this.#byKey.has(subject.name) ? `${subject.name}\n${i}` : subject.name;
      this.#byKey.set(subject.key, subject);
    }
  }
}
