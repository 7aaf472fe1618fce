// The panel on the selected function: its figures, callers and callees.
import { button, byId, element, exact, figureCell, nameLink } from "./dom.js";

const FIRST_NEIGHBOURS = 15;
const MORE_NEIGHBOURS = 200;

export class Details {
  #panel = byId("details");
  #profile;
  #select;

  constructor(profile, select) {
    this.#profile = profile;
    this.#select = select;
  }

  show(subject) {
    const hadFocus = this.#panel.contains(document.activeElement);
    this.#panel.hidden = !subject;
    if (!subject) return;
    const heading = element("h2", { tabIndex: -1 }, subject.name);
    const close = button({ ariaLabel: "Close", onclick: () => this.#select(null) }, "×");
    if (subject.tag) heading.append(element("span", { className: "tag" }, subject.tag));
    const fullName = subject.fullName !== subject.name && subject.fullName;
    const lines = [fullName, subject.place && `in ${subject.place}`, subject.remark];
    this.#panel.replaceChildren(
      element("div", { className: "heading" }, heading, close),
      ...lines.filter(Boolean).map((t) => element("p", {}, t)),
    );
    if (subject.figures) {
      this.#panel.append(
        this.#figures(subject),
        this.#neighbours(subject, "callers", "Callers"),
        this.#neighbours(subject, "callees", "Callees"),
      );
      if (this.#profile.columns.includes("Total %")) {
        const note = `A share is of the whole ${this.#profile.noun}, spent through that call.`;
        this.#panel.append(element("p", { className: "note" }, note));
      }
    }
    this.#panel.scrollTop = 0;
    if (hadFocus) heading.focus();
  }

  #figures(subject) {
    const rows = this.#profile.columns.map((heading, i) =>
      element("tr", {}, element("th", { scope: "row" }, heading), figureCell(subject.figures[i])),
    );
    return element("table", {}, element("tbody", {}, ...rows));
  }

  #neighbourRow({ subject, cost, count, isIndirect }) {
    const name = element("td", { className: "name" }, nameLink(subject));
    if (isIndirect) name.append(element("span", { className: "tag" }, "indirect"));
    const calls = count === null ? "" : `${exact(count)}×`;
    return element(
      "tr",
      { onclick: () => this.#select(subject) },
      name,
      figureCell(cost),
      figureCell(calls),
    );
  }

  #neighbours(subject, side, title) {
    const all = this.#profile.neighbours(subject, side);
    const body = element("tbody", {});
    const more = button({ onclick: () => extend(MORE_NEIGHBOURS) });
    const extend = (count) => {
      const next = all.slice(body.rows.length, body.rows.length + count);
      body.append(...next.map((neighbour) => this.#neighbourRow(neighbour)));
      more.hidden = body.rows.length === all.length;
      more.textContent = `Show more (${exact(all.length - body.rows.length)} left)`;
    };
    extend(FIRST_NEIGHBOURS);
    const count = element("span", { className: "tag" }, all.length ? exact(all.length) : "none");
    const heading = element("h3", {}, title, count);
    return element("div", { id: side }, heading, element("table", {}, body), more);
  }
}
