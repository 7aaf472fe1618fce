// The panel on the selected function: its figures, callers and callees.
import {
  button,
  byId,
  element,
  figureCell,
  nameLink,
  nodeCell,
  note,
  pagedTable,
  tag,
} from "./dom.js";
import { scrollToHeaviest, sourceView } from "./source.js";
import { exact, formatShare } from "./words.js";

const FIRST_NEIGHBOURS = 15;

export class Details {
  #panel = byId("details");
  #select;
  #slice;
  #subject;

  constructor(select) {
    this.#select = select;
  }

  show({ slice, selected: subject }) {
    if (slice === this.#slice && subject === this.#subject) return;
    this.#slice = slice;
    this.#subject = subject;
    const hadFocus = this.#panel.contains(document.activeElement);
    this.#panel.hidden = !subject;
    if (!subject) return;
    const node = slice.nodeOf(subject);
    const heading = element("h2", { tabIndex: -1 }, subject.name, tag(node && slice.tagOf(node)));
    const close = button({ ariaLabel: "Close", onclick: () => this.#select(null) }, "×");
    const fullName = subject.fullName !== subject.name && subject.fullName;
    const lines = [fullName, subject.place && `in ${subject.place}`];
    this.#panel.replaceChildren(
      element("div", { className: "heading" }, heading, close),
      ...lines.filter(Boolean).map((text) => element("p", {}, text)),
      ...(subject.group ? this.#group(subject.group) : this.#function(node)),
    );
    this.#panel.scrollTop = 0;
    scrollToHeaviest(this.#panel);
    if (hadFocus) this.focus();
  }

  focus() {
    this.#panel.querySelector("h2").focus();
  }

  #function(node) {
    const slice = this.#slice;
    if (!node) return [note("It does not appear in the chosen metric and thread.")];
    const rows = slice.columns.map((column) =>
      element("tr", {}, element("th", { scope: "row" }, column.heading), nodeCell(column, node)),
    );
    const figures = element("table", {}, element("tbody", {}, ...rows));
    const source = slice.hasSource ? sourceView(slice, node, this.#select) : "";
    if (slice.isFlat) {
      const text = "Its total, callers and callees are unknown: the profile records no calls.";
      return [figures, note(text), source];
    }
    const callers = slice.neighbours(node, "callers");
    const unknown = slice.unknownCaller(node);
    // A function that nothing calls needs no row to say so, unless its stacks broke off.
    if (unknown && (callers.length || slice.hasEntries || unknown.calls)) callers.unshift(unknown);
    return [
      figures,
      source,
      this.#list("callers", "Callers", callers, node),
      this.#list("callees", "Callees", slice.neighbours(node, "callees"), node),
      node.isRecursive && slice.hasCost ? note("It is recursive, so these costs may overlap.") : "",
    ];
  }

  #group({ isKernel, members }) {
    const slice = this.#slice;
    const amountOf = (node) => (isKernel ? node.self : slice.unknownCaller(node)?.total);
    const listed = members
      .map((subject) => slice.nodeOf(subject))
      .filter(Boolean)
      .map((node) => ({ subject: node.subject, total: amountOf(node) ?? node.total, calls: null }))
      .sort((a, b) => b.total.after - a.total.after);
    const text = isKernel
      ? `This box stands for several functions. Each has its self ${slice.noun}.`
      : "The profile does not say who called these functions.";
    return [note(text), this.#list("members", "Functions", listed)];
  }

  #row({ subject, total, calls, isIndirect, isInlined }, node) {
    const slice = this.#slice;
    const unknown = slice.isFiltered ? "unknown or filtered out" : "caller unknown";
    const name = subject ? nameLink(subject) : element("i", {}, unknown);
    const mark = tag(isIndirect ? "indirect" : isInlined ? "inlined" : "");
    const whole = node ? node.total.after : slice.whole;
    const hasShare = !slice.compares && total.after !== null && whole > 0;
    return element(
      "tr",
      { onclick: () => subject && this.#select(subject) },
      element("td", { className: "name" }, name, mark),
      figureCell(slice.describe(total), total.verdict),
      figureCell(hasShare ? formatShare(total.after / whole) : ""),
      figureCell(calls === null ? "" : `${exact(calls)}×`),
    );
  }

  // Shares are of the total of `node`, or without it of the whole.
  #list(id, title, edges, node) {
    const { hasCost, compares } = this.#slice;
    const headings = [
      "",
      hasCost ? "Cost" : "",
      hasCost && !compares ? (node ? "Of total" : "Of whole") : "",
      edges.some((edge) => edge.calls !== null) ? "Calls" : "",
    ];
    const row = (edge) => this.#row(edge, node);
    return element(
      "div",
      { id },
      element("h3", {}, title, tag(edges.length ? exact(edges.length) : "none")),
      ...pagedTable(edges.length ? headings : [], edges, row, FIRST_NEIGHBOURS),
    );
  }
}
