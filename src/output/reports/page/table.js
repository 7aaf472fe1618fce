// The table of all functions. One page of it is made at a time, so its size hardly matters.
import { button, byId, element, nameLink, nodeCell, onKeys, tag } from "./dom.js";
import { counted, exact } from "./words.js";

const PAGE_ROWS = 100;

function textColumn(heading, className, field) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return { heading, className, compare: (a, b) => compare(a.subject[field], b.subject[field]) };
}

function figureColumn({ heading, key }) {
  // An unknown figure is less than any other.
  const known = (node) => key(node) ?? -Number.MAX_VALUE;
  return { heading, className: "figure", compare: (a, b) => Math.sign(known(a) - known(b)) };
}

export class Table {
  #body = document.querySelector("#table tbody");
  #select;
  #state = {};
  #columns;
  #hasPlaces;
  #order = null; // a column's heading, and whether it descends; null for the slice's own order
  #listed;
  #first = 0;

  constructor(select) {
    this.#select = select;
    byId("previous-page").onclick = () => this.#turnTo(this.#first - PAGE_ROWS);
    byId("next-page").onclick = () => this.#turnTo(this.#first + PAGE_ROWS);
    const step = (side) => (event) =>
      event.target.closest("tr")[side]?.querySelector(".link").focus();
    onKeys(this.#body, {
      ArrowUp: step("previousElementSibling"),
      ArrowDown: step("nextElementSibling"),
    });
  }

  show(state) {
    const last = this.#state;
    this.#state = state;
    if (state.slice !== last.slice) this.#makeHeadings();
    if (state.slice !== last.slice || state.matches !== last.matches) this.#list();
    else this.#markSelected();
  }

  reveal(subject) {
    const at = this.#listed.findIndex((node) => node.subject === subject);
    if (at < 0) return;
    const first = at - (at % PAGE_ROWS);
    if (first !== this.#first) this.#turnTo(first);
    this.#body.rows[at - first].scrollIntoView({ block: "nearest" });
  }

  focus() {
    (this.#body.querySelector(".link") ?? byId("table-tab")).focus();
  }

  #makeHeadings() {
    const { nodes, columns } = this.#state.slice;
    this.#hasPlaces = nodes.some((node) => node.subject.place);
    this.#columns = [textColumn("Function", "name", "name"), ...columns.map(figureColumn)];
    if (this.#hasPlaces) this.#columns.push(textColumn("Where", "place", "briefPlace"));
    for (const column of this.#columns) {
      const sorter = button({ onclick: () => this.#sortBy(column) }, column.heading);
      // A heading that is repeated on later pages loses its button.
      const printed = element("span", { className: "on-paper" }, column.heading);
      column.view = element("th", { scope: "col", className: column.className }, sorter, printed);
    }
    document.querySelector("#table thead tr").replaceChildren(...this.#columns.map((c) => c.view));
  }

  #markSelected() {
    for (const [i, row] of [...this.#body.rows].entries()) {
      const { subject } = this.#listed[this.#first + i];
      row.classList.toggle("selected", subject === this.#state.selected);
    }
  }

  #sortBy({ heading, className, view }) {
    const was = view.getAttribute("aria-sort");
    this.#order = { heading, descends: was ? was === "ascending" : className === "figure" };
    this.#list();
  }

  #list() {
    const { slice, matches } = this.#state;
    const column = this.#columns.find(({ heading }) => heading === this.#order?.heading);
    if (!column) this.#order = null;
    const descends = this.#order?.descends ?? true;
    this.#listed = slice.nodes.filter((node) => !matches || matches.has(node.subject));
    if (column) this.#listed.sort((a, b) => (descends ? -1 : 1) * column.compare(a, b));
    for (const { view } of this.#columns) view.removeAttribute("aria-sort");
    // A comparison's own order is no column's.
    const sorted = column ?? (slice.compares || !slice.columns.length ? null : this.#columns[1]);
    sorted?.view.setAttribute("aria-sort", descends ? "descending" : "ascending");
    this.#turnTo(0);
  }

  #row(node, i) {
    const { slice } = this.#state;
    const { subject } = node;
    const link = nameLink(subject, i ? -1 : 0);
    const onclick = () => {
      link.focus();
      this.#select(subject);
    };
    const name = element("td", { className: "name" }, link, tag(slice.tagOf(node)));
    const row = element("tr", { onclick }, name, ...slice.columns.map((c) => nodeCell(c, node)));
    if (this.#hasPlaces) {
      row.append(element("td", { className: "place", title: subject.place }, subject.briefPlace));
    }
    return row;
  }

  #turnTo(first) {
    this.#first = first;
    const page = this.#listed.slice(first, first + PAGE_ROWS);
    this.#body.replaceChildren(...page.map((node, i) => this.#row(node, i)));
    this.#markSelected();
    this.#body.closest(".scroller").scrollTop = 0;
    byId("previous-page").disabled = first === 0;
    byId("next-page").disabled = first + PAGE_ROWS >= this.#listed.length;
    byId("page-range").textContent = this.#describe(page.length);
  }

  #describe(shown) {
    const { slice, matches } = this.#state;
    const all = counted(this.#listed.length, matches ? "matching function" : "function");
    const range = `${exact(this.#first + 1)}–${exact(this.#first + shown)} of `;
    const isRanked = slice.compares && !this.#order;
    const order = isRanked ? ": regressions, then improvements, then the rest" : "";
    const totals = slice.isFlat ? " Totals are unknown." : "";
    return `${shown < this.#listed.length ? range : ""}${all}${order}.${totals}`;
  }
}
