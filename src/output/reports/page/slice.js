// The numbers of one metric and thread, from html/slice.c. An amount is a cost `after`; in a
// comparison it also has `before`, `noise`, and a `verdict` of 1 (slower), -1 (faster) or 0.
import { BottomUp, groupBy, TopDown } from "./stacks.js";
import {
  exact,
  formatCost,
  formatCosts,
  formatMark,
  formatRoughShare,
  formatShare,
} from "./words.js";

const ROUNDING = 1e-9;

// The payload has a list for each column.
export function rowsOf(columns) {
  const rows = (Object.values(columns)[0] ?? []).map(() => ({}));
  for (const [name, values] of Object.entries(columns)) {
    for (const [i, value] of values.entries()) rows[i][name] = value;
  }
  return rows;
}

const amountOf = (row, part) => ({
  after: row[part],
  before: row[`${part}Before`],
  noise: row[`${part}Noise`],
  verdict: row[`${part}Verdict`],
});

const sizeOf = ({ before, after }) => Math.abs((after ?? 0) - (before ?? 0));

export class Slice {
  #data;
  #functions;
  #nodes = new Map();
  #edges;
  #excerpts;
  #trees = {};

  constructor(data, functions) {
    const { metric, unit, noun, inShares, whole, wholeBefore, hasCost, isFlat } = data;
    Object.assign(this, { metric, unit, noun, inShares, whole, wholeBefore, hasCost, isFlat });
    const { isFiltered, summary, warnings, framesLeftOut } = data;
    Object.assign(this, { isFiltered, summary, warnings, framesLeftOut });
    this.compares = wholeBefore !== undefined;
    this.hasStacks = !isFlat && Boolean(data.frames.total?.some((total) => total > 0));
    this.hasSource = Boolean(data.source);
    this.#data = data;
    this.#functions = functions;
    this.nodes = rowsOf(data.nodes).map((row) => this.#withAmounts(row));
    for (const node of this.nodes) this.#nodes.set(node.subject, node);
    this.hasEntries = this.nodes.some((node) => node.isEntry);
    this.columns = this.#chooseColumns();
  }

  nodeOf(subject) {
    return this.#nodes.get(subject);
  }

  tree(isBottomUp) {
    this.#trees.down ??= new TopDown(rowsOf(this.#data.frames).map((r) => this.#withAmounts(r)));
    if (!isBottomUp) return this.#trees.down;
    this.#trees.up ??= new BottomUp(this.#trees.down, this.nodes);
    return this.#trees.up;
  }

  // Each excerpt has its `lines`, and each line its `calls`.
  excerptsOf(node) {
    this.#excerpts ??= groupBy(this.#readExcerpts(), (excerpt) => excerpt.function);
    return this.#excerpts.get(node.function) ?? [];
  }

  // "258 ms", or "258 → 402 ms ▲ 56%".
  describe(amount) {
    const { before, after } = amount;
    if (after === null || before === null || !this.hasCost) return "";
    const one = (cost) => (this.inShares ? formatShare(cost) : formatCost(cost, this.unit));
    if (before === undefined) return one(after);
    const both = this.inShares
      ? `${one(before)} → ${one(after)}`
      : formatCosts(before, after, this.unit);
    return `${both} ${formatMark(amount, this.inShares)}`.trim();
  }

  tagOf(node) {
    return node.isNew ? "new" : node.isRemoved ? "removed" : node.isRecursive ? "recursive" : "";
  }

  // The edges to the callers or the callees, heaviest first. Each has the other end as `subject`.
  neighbours(node, side) {
    const [own, other] = side === "callers" ? ["callee", "caller"] : ["caller", "callee"];
    this.#edges ??= rowsOf(this.#data.edges);
    return this.#edges
      .filter((edge) => edge[own] === node.function)
      .map((edge) => this.#withAmounts({ ...edge, function: edge[other] }))
      .sort((a, b) => sizeOf(b.total) - sizeOf(a.total) || b.calls - a.calls);
  }

  // What a function's known callers do not account for, as an edge without a subject; or null.
  unknownCaller(node) {
    const callers = this.neighbours(node, "callers");
    if (!callers.some((edge) => edge.subject !== node.subject) && node.isEntry) return null;
    const rest = (whole, partOf) => {
      const left = callers.reduce((sum, edge) => sum - partOf(edge), whole);
      return left > ROUNDING * whole ? left : 0;
    };
    const restOf = (side) => rest(node.total[side], (edge) => edge.total[side]);
    // A recursive function's callers overlap, so only stacks can tell.
    const total = node.isRecursive
      ? { after: this.inShares ? 0 : node.outermost }
      : { after: restOf("after"), before: this.compares ? restOf("before") : undefined };
    const areCounted = callers.every((edge) => edge.calls !== null || edge.isInlined);
    const calls = (areCounted && rest(node.calls, (edge) => edge.calls)) || null;
    if (total.after || total.before) return { total, calls };
    return calls && { total: { after: null }, calls };
  }

  #readExcerpts() {
    const { source } = this.#data;
    const excerpts = rowsOf(source.excerpts).map((excerpt) => ({ ...excerpt, lines: [] }));
    const lines = rowsOf(source.lines).map((line) => ({ ...line, calls: [] }));
    for (const line of lines) excerpts[line.excerpt].lines.push(line);
    for (const call of rowsOf(source.calls)) {
      lines[call.line].calls.push({ ...call, subject: this.#functions[call.function] });
    }
    return excerpts;
  }

  #withAmounts(row) {
    row.subject = this.#functions[row.function];
    return Object.assign(row, { self: amountOf(row, "self"), total: amountOf(row, "total") });
  }

  // A column gives a node's `text`, the `key` that it sorts by, and any `verdict`.
  #costColumns(heading, part) {
    const isRough = (node) => part === "total" && node.isUncertain;
    const share = (node) => node[part].after / this.whole;
    const cost = {
      heading,
      text: (node) => (isRough(node) ? "~" : "") + this.describe(node[part]),
      key: (node) => node[part].after - (node[part].before ?? 0),
      verdict: (node) => node[part].verdict,
    };
    const text = (node) => (isRough(node) ? formatRoughShare : formatShare)(share(node));
    return this.compares ? [cost] : [{ heading: `${heading} %`, text, key: share }, cost];
  }

  #callsColumn() {
    const count = (calls) => (calls === null ? "?" : exact(calls));
    const text = ({ calls, callsBefore = calls }) => {
      if (calls === callsBefore) return calls === null ? "" : count(calls);
      return `${count(callsBefore)} → ${count(calls)}`;
    };
    const key = ({ calls, callsBefore = 0 }) =>
      calls === null || callsBefore === null ? null : calls - callsBefore;
    return { heading: "Calls", text, key };
  }

  #chooseColumns() {
    const calls = this.#callsColumn();
    return [
      ...(this.hasCost ? this.#costColumns("Self", "self") : []),
      ...(this.hasCost && !this.isFlat ? this.#costColumns("Total", "total") : []),
      ...(this.nodes.some(calls.text) ? [calls] : []),
    ];
  }
}
