// The search box, and the list of the functions that it finds.
import { byId, element, nameLink, onKeys, pagedTable } from "./dom.js";
import { counted } from "./words.js";

const FIRST_MATCHES = 50;

// The nodes that have all the words of a query: the name itself first, then those that end in it
// after a scope, then those that start with it. Each kind stays in the slice's order.
export function findMatches(slice, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return null;
  const wanted = words.join(" ");
  const kinds = [[], [], [], [], []];
  for (const node of slice.nodes) {
    const { subject } = node;
    subject.lowerNames ??= [subject.name.toLowerCase(), subject.fullName.toLowerCase()];
    const [name, fullName] = subject.lowerNames;
    if (!words.every((word) => name.includes(word) || fullName.includes(word))) continue;
    const tests = [
      subject.name === query.trim(),
      name === wanted || fullName === wanted,
      name.endsWith(wanted) && ":./".includes(name.at(-wanted.length - 1)),
      name.startsWith(wanted),
      true,
    ];
    kinds[tests.indexOf(true)].push(subject);
  }
  return new Set(kinds.flat());
}

export class Search {
  #input = byId("search");
  #panel = byId("matches");
  #select;
  #state = {};
  #rows = new Map();

  constructor(address, select) {
    this.#select = select;
    const input = this.#input;
    input.oninput = () => address.amend({ search: input.value });
    onKeys(input, {
      Enter: (event) => this.#step(event.shiftKey ? -1 : 1),
      ArrowDown: () => this.#step(1),
      ArrowUp: () => this.#step(-1),
    });
    // Names may hold slashes, so in the box itself this is a key only while the query is selected.
    const isTyping = () => input.selectionEnd - input.selectionStart < (input.value.length || 1);
    onKeys(document, {
      "/": (event) => {
        if (event.target === input && isTyping()) return false;
        input.focus();
        input.select();
      },
    });
  }

  show(state) {
    const { query, matches, selected } = state;
    if (this.#input.value !== query) this.#input.value = query;
    this.#panel.hidden = !matches;
    if (matches && matches !== this.#state.matches) this.#list(state);
    this.#rows.get(this.#state.selected)?.classList.remove("selected");
    this.#rows.get(selected)?.classList.add("selected");
    this.#rows.get(selected)?.scrollIntoView({ block: "nearest" });
    this.#state = state;
  }

  #list({ slice, matches }) {
    this.#rows.clear();
    const row = (subject) => {
      const figure = slice.columns[0]?.text(slice.nodeOf(subject)) ?? "";
      const made = element(
        "tr",
        { onclick: () => this.#select(subject) },
        element("td", { className: "name" }, nameLink(subject)),
        element("td", { className: "figure" }, figure),
      );
      this.#rows.set(subject, made);
      return made;
    };
    const drawn = byId("stage").querySelectorAll(".match").length;
    byId("found").textContent = `${counted(matches.size, "function")}, ${drawn} in the graph`;
    const headings = matches.size && slice.columns.length ? ["", slice.columns[0].heading] : [];
    byId("match-list").replaceChildren(...pagedTable(headings, [...matches], row, FIRST_MATCHES));
  }

  #step(by) {
    const listed = [...(this.#state.matches ?? [])];
    if (!listed.length) return;
    const at = listed.indexOf(this.#state.selected);
    this.#select(listed.at(at < 0 ? Math.min(by, 0) : (at + by) % listed.length));
    this.#input.select();
  }
}
