// Small helpers. Text only ever enters the page as text nodes and attribute values.
import { exact } from "./words.js";

const MORE_ROWS = 200;

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(properties, ...children) {
  return element("button", { type: "button", ...properties }, ...children);
}

// A function's name, which flows as text does and wraps at its separators.
export function nameLink({ name, fullName }, tabIndex = 0) {
  const parts = name
    .split(/(?<=::)|(?<=[^_:]_)(?!_)/)
    .flatMap((part) => [part, element("wbr", {})]);
  const onclick = (event) => event.preventDefault();
  return element(
    "a",
    { className: "link", href: "#", title: fullName, tabIndex, onclick },
    ...parts,
  );
}

export const tag = (text) => (text ? element("span", { className: "tag" }, text) : "");

export const note = (text) => element("p", { className: "note" }, text);

export function figureCell(text, verdict) {
  const trend = verdict > 0 ? "slower" : verdict < 0 ? "faster" : "";
  return element("td", { className: `figure ${trend}` }, text);
}

export const nodeCell = (column, node) => figureCell(column.text(node), column.verdict?.(node));

// A table of the first items, and a button that adds more.
export function pagedTable(headings, items, makeRow, firstCount) {
  const heading = (text, i) => element("th", { scope: "col", className: i ? "figure" : "" }, text);
  const head = element("thead", {}, element("tr", {}, ...headings.map(heading)));
  const body = element("tbody", {});
  const more = button({ onclick: () => extend(MORE_ROWS) });
  const extend = (count) => {
    body.append(...items.slice(body.rows.length, body.rows.length + count).map(makeRow));
    more.hidden = body.rows.length === items.length;
    more.textContent = `Show more (${exact(items.length - body.rows.length)} left)`;
  };
  extend(firstCount);
  return [element("table", {}, head, body), more];
}

export const isTextKey = (event) => event.target.matches("input, select");

// Runs the action for a key, unless the key is part of one of the browser's own shortcuts.
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) {
      return;
    }
    if (actions[event.key](event) !== false) event.preventDefault();
  });
}
