// Ties the views together: tabs, the search, the selection and the theme.
import { Details } from "./details.js";
import { byId, counted, onKeys } from "./dom.js";
import { Flame } from "./flame.js";
import { Graph } from "./graph.js";
import { matcherFor, Profile } from "./profile.js";
import { Table } from "./table.js";

class Report {
  #marks = { selected: null, matches: null };
  #views = {};
  #details;
  #shown;

  constructor(profile) {
    const select = (subject) => this.#select(subject);
    this.#details = new Details(profile, select);
    this.#views.graph = new Graph(profile, select);
    this.#views.table = new Table(profile, select);
    if (profile.topFrame) {
      this.#views.flame = new Flame(profile, select);
    } else {
      byId("flame").remove();
      byId("flame-tab").remove();
    }
    this.#listenToTabs();
    this.#listenToSearch();
    this.#show("graph");
  }

  #mark(change) {
    this.#marks = { ...this.#marks, ...change };
    for (const view of Object.values(this.#views)) view.mark(this.#marks);
  }

  #select(selected) {
    this.#details.show(selected);
    this.#mark({ selected });
    this.#views[this.#shown].reveal?.(selected);
  }

  #show(shown) {
    this.#shown = shown;
    for (const name of Object.keys(this.#views)) {
      byId(name).hidden = name !== shown;
      byId(`${name}-tab`).setAttribute("aria-selected", name === shown);
      byId(`${name}-tab`).tabIndex = name === shown ? 0 : -1;
    }
    this.#views[shown].reveal?.(this.#marks.selected);
  }

  #listenToTabs() {
    const names = Object.keys(this.#views);
    const go = (name) => {
      this.#show(name);
      byId(`${name}-tab`).focus();
    };
    for (const [i, name] of names.entries()) {
      const tab = byId(`${name}-tab`);
      tab.onclick = () => go(name);
      onKeys(tab, {
        ArrowLeft: () => go(names.at(i - 1)),
        ArrowRight: () => go(names[(i + 1) % names.length]),
      });
      onKeys(document, { [i + 1]: (event) => event.target !== byId("search") && go(name) });
    }
  }

  #search(query) {
    const matches = matcherFor(query);
    this.#mark({ matches });
    const found = counted(this.#views.table.listed.length, "function");
    const drawn = byId("stage").querySelectorAll(".match").length;
    byId("found").textContent = matches ? `${found}, ${drawn} in the graph` : "";
  }

  #selectNext(step) {
    const { listed } = this.#views.table;
    const at = listed.indexOf(this.#marks.selected);
    if (listed.length)
      this.#select(listed.at(at < 0 ? Math.min(step, 0) : (at + step) % listed.length));
  }

  #listenToSearch() {
    const input = byId("search");
    input.oninput = () => this.#search(input.value);
    onKeys(input, { Enter: (event) => this.#selectNext(event.shiftKey ? -1 : 1) });
    const clear = () => {
      input.value = "";
      input.blur();
      this.#search("");
    };
    onKeys(document, {
      "/": (event) => event.target !== input && input.focus(),
      Escape: (event) =>
        event.target === input || !this.#marks.selected ? clear() : this.#select(null),
    });
  }
}

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { classList } = document.documentElement;
  const choose = (isDark) => {
    classList.toggle("dark", isDark);
    byId("theme").textContent = isDark ? "Light" : "Dark";
  };
  system.addEventListener("change", () => choose(system.matches));
  byId("theme").onclick = () => choose(!classList.contains("dark"));
  choose(system.matches);
}

followTheme();
new Report(new Profile(JSON.parse(byId("data").textContent)));
