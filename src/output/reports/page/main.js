// Ties the views together. Each is shown the same state, which comes from the page's address.
import { Address } from "./address.js";
import { Chooser } from "./chooser.js";
import { Details } from "./details.js";
import { byId, isTextKey, onKeys } from "./dom.js";
import { Flame } from "./flame.js";
import { Graph } from "./graph.js";
import { Profile } from "./profile.js";
import { findMatches, Search } from "./search.js";
import { Table } from "./table.js";

class Report {
  #profile;
  #address = new Address(() => this.#show());
  #views;
  #details;
  #panels;
  #state = {};
  #opener; // what had the focus when the selection was made

  constructor(profile) {
    const select = (subject, change) => this.#select(subject, change);
    this.#profile = profile;
    this.#views = {
      graph: new Graph(profile, select),
      table: new Table(select),
      flame: new Flame(this.#address, select),
    };
    this.#details = new Details(select);
    this.#panels = [
      new Chooser(profile, this.#address),
      this.#details,
      new Search(this.#address, select),
    ];
    this.#listenToTabs();
    this.#listenToKeys();
    this.#show();
  }

  #tabs(slice = this.#state.slice) {
    return Object.keys(this.#views).filter((name) => name !== "flame" || slice.hasStacks);
  }

  #readState() {
    const given = this.#address.state;
    const last = this.#state;
    const slice = this.#profile.slice(given.metric, given.thread);
    const isSameSearch = slice === last.slice && given.search === last.query;
    return {
      slice,
      view: this.#tabs(slice).includes(given.view) ? given.view : "graph",
      selected: this.#profile.subject(given.function),
      query: given.search,
      matches: isSameSearch ? last.matches : findMatches(slice, given.search),
      isBottomUp: given.stacks === "bottom-up",
      zoom: given.zoom,
    };
  }

  #show() {
    const last = this.#state;
    const state = this.#readState();
    this.#state = state;
    for (const name of Object.keys(this.#views)) {
      const tab = byId(`${name}-tab`);
      tab.hidden = !this.#tabs().includes(name);
      tab.setAttribute("aria-selected", name === state.view);
      tab.tabIndex = name === state.view ? 0 : -1;
      byId(name).hidden = name !== state.view;
      byId(name).classList.toggle("absent", tab.hidden);
    }
    byId("side").hidden = !state.selected && !state.matches;
    document.body.classList.toggle("has-side", !byId("side").hidden);
    for (const part of [...Object.values(this.#views), ...this.#panels]) part.show(state);
    if (state.selected !== last.selected || state.view !== last.view) {
      this.#views[state.view].reveal?.(state.selected);
    }
  }

  #select(subject, change = {}) {
    const wasInDetails = byId("details").contains(document.activeElement);
    this.#address.go({ function: subject?.key ?? "", ...change });
    if (!wasInDetails) this.#opener = document.activeElement;
    else if (!subject) this.#leaveDetails();
  }

  #leaveDetails() {
    this.#opener?.focus();
    const isBack = document.activeElement === this.#opener && this.#opener !== document.body;
    if (!isBack) this.#views[this.#state.view].focus();
  }

  #listenToTabs() {
    const go = (view) => {
      if (!this.#tabs().includes(view)) return;
      this.#address.go({ view: view === "graph" ? "" : view });
      byId(`${view}-tab`).focus();
    };
    for (const [i, name] of Object.keys(this.#views).entries()) {
      const tab = byId(`${name}-tab`);
      tab.onclick = () => go(name);
      onKeys(tab, {
        ArrowLeft: () => go(this.#tabs().at(i - 1)),
        ArrowRight: () => go(this.#tabs()[i + 1] ?? "graph"),
      });
      onKeys(document, { [i + 1]: (event) => !isTextKey(event) && go(name) });
    }
  }

  #escape({ target }) {
    if (target !== byId("search") && this.#state.selected) return this.#select(null);
    const isLeaving = target === byId("search") || byId("matches").contains(target);
    this.#address.amend({ search: "" });
    if (isLeaving) this.#views[this.#state.view].focus();
  }

  // The details come straight after whatever selected them, wherever that is on the page.
  #tab({ target, shiftKey }) {
    if (!this.#state.selected) return false;
    if (!shiftKey && target === (this.#opener ?? document.body)) return this.#details.focus();
    return shiftKey && target.matches("#details h2") && this.#leaveDetails();
  }

  #listenToKeys() {
    onKeys(document, { Escape: (event) => this.#escape(event), Tab: (event) => this.#tab(event) });
    // After a double click's first half, something else is under the pointer.
    const ignoreRepeat = (event) => {
      if (event.detail < 2 || !event.target.closest("#frames, #stage, #side, tbody")) return;
      event.stopPropagation();
      event.preventDefault();
    };
    document.addEventListener("click", ignoreRepeat, { capture: true });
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
