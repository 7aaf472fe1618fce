// Small helpers. Text only ever enters the page as text nodes and attribute values.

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

export const exact = (count) => count.toLocaleString("en-US");

export const counted = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;

export function figureCell(text) {
  const trend = text.includes("▲") ? "slower" : text.includes("▼") ? "faster" : "";
  return element("td", { className: `figure ${trend}` }, text);
}

// Runs the action for a key, unless the key is part of one of the browser's own shortcuts.
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) {
      return;
    }
    if (actions[event.key](event) !== false) event.preventDefault();
  });
}
