// The table of all functions. One page of it is made at a time, so its size hardly matters.
import { button, byId, counted, element, exact, figureCell, nameLink, onKeys } from "./dom.js";

const PAGE_ROWS = 100;

function textColumn(heading, field) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return { heading, className: field, compare: (a, b) => compare(a[field], b[field]) };
}

function figureColumn(heading, i) {
  // An unknown figure is less than any other.
  const key = (subject) => subject.keys[i] ?? -Number.MAX_VALUE;
  return { heading, className: "figure", compare: (a, b) => Math.sign(key(a) - key(b)) };
}

export class Table {
  #body = document.querySelector("#table tbody");
  #profile;
  #select;
  #columns;
  #hasPlaces;
  #sorted;
  #listed;
  #first = 0;
  #marks = { matches: null };

  constructor(profile, select) {
    this.#profile = profile;
    this.#select = select;
    this.#sorted = profile.functions;
    this.#hasPlaces = profile.functions.some((subject) => subject.place);
    this.#columns = [textColumn("Function", "name"), ...profile.columns.map(figureColumn)];
    if (this.#hasPlaces) this.#columns.push(textColumn("Where", "place"));
    for (const column of this.#columns) {
      const sorter = button({ onclick: () => this.#sortBy(column) }, column.heading);
      // A heading that is repeated on later pages loses its button.
      const printed = element("span", { className: "on-paper" }, column.heading);
      column.view = element("th", { scope: "col", className: column.className }, sorter, printed);
      document.querySelector("#table thead tr").append(column.view);
    }
    // A comparison starts in order of the size of the change, which is no column's order.
    if (!profile.compares && profile.columns.length) {
      this.#columns[1].view.setAttribute("aria-sort", "descending");
    }
    byId("previous-page").onclick = () => this.#turnTo(this.#first - PAGE_ROWS);
    byId("next-page").onclick = () => this.#turnTo(this.#first + PAGE_ROWS);
    const step = (side) => (event) =>
      event.target.closest("tr")[side]?.querySelector(".link").focus();
    onKeys(this.#body, {
      ArrowUp: step("previousElementSibling"),
      ArrowDown: step("nextElementSibling"),
    });
    this.#list();
  }

  // The functions that match the search, in the table's order.
  get listed() {
    return this.#listed;
  }

  mark(marks) {
    const isNewSearch = marks.matches !== this.#marks.matches;
    this.#marks = marks;
    if (isNewSearch) this.#list();
    else this.#markSelected();
  }

  reveal(subject) {
    const at = this.#listed.indexOf(subject);
    if (at < 0) return;
    const first = at - (at % PAGE_ROWS);
    if (first !== this.#first) this.#turnTo(first);
    this.#body.rows[at - first].scrollIntoView({ block: "nearest" });
  }

  #markSelected() {
    for (const [i, row] of [...this.#body.rows].entries()) {
      row.classList.toggle("selected", this.#listed[this.#first + i] === this.#marks.selected);
    }
  }

  #sortBy(column) {
    const was = column.view.getAttribute("aria-sort");
    const descends = was ? was === "ascending" : column.className === "figure";
    for (const { view } of this.#columns) view.removeAttribute("aria-sort");
    column.view.setAttribute("aria-sort", descends ? "descending" : "ascending");
    const sign = descends ? -1 : 1;
    this.#sorted = [...this.#profile.functions].sort((a, b) => sign * column.compare(a, b));
    this.#list();
  }

  #list() {
    const { matches } = this.#marks;
    this.#listed = matches ? this.#sorted.filter(matches) : this.#sorted;
    this.#turnTo(0);
  }

  #row(subject, i) {
    const name = element("td", { className: "name" }, nameLink(subject, i ? -1 : 0));
    if (subject.tag) name.append(element("span", { className: "tag" }, subject.tag));
    const onclick = () => this.#select(subject);
    const row = element("tr", { onclick }, name, ...subject.figures.map(figureCell));
    if (this.#hasPlaces) {
      const brief = subject.place.replace(/(^| · )[^·]*[/\\]/g, "$1");
      row.append(element("td", { className: "place", title: subject.place }, brief));
    }
    return row;
  }

  #turnTo(first) {
    this.#first = first;
    const page = this.#listed.slice(first, first + PAGE_ROWS);
    this.#body.replaceChildren(...page.map((subject, i) => this.#row(subject, i)));
    this.#markSelected();
    this.#body.closest(".scroller").scrollTop = 0;
    byId("previous-page").disabled = first === 0;
    byId("next-page").disabled = first + PAGE_ROWS >= this.#listed.length;
    byId("page-range").textContent = this.#describe(page.length);
  }

  #describe(shown) {
    const all = counted(
      this.#listed.length,
      this.#marks.matches ? "matching function" : "function",
    );
    const range = `${exact(this.#first + 1)}–${exact(this.#first + shown)} of `;
    const isRanked = this.#profile.compares && this.#sorted === this.#profile.functions;
    const order = isRanked ? ", by the size of their change" : "";
    return `${shown < this.#listed.length ? range : ""}${all}${order}.`;
  }
}
