// A function's annotated source: its hot lines with their shares, and the calls made there.
import { element, figureCell, nameLink, note, tag } from "./dom.js";
import { counted, formatRoughShare, formatShare } from "./words.js";

const MOST_CALLS = 4;

const weightOf = (line) => line.totalShare ?? line.selfShare;

function shareCell(share, isRough) {
  return figureCell(share > 0 ? (isRough ? formatRoughShare : formatShare)(share) : "");
}

function callRow({ subject, calls, totalShare }, indent, isRough, select) {
  const count = tag(calls === null ? "" : counted(calls, "call"));
  return element(
    "tr",
    { className: "call", onclick: () => select(subject) },
    figureCell(""),
    shareCell(totalShare, isRough),
    figureCell(""),
    element("td", { className: "code" }, `${indent}  → `, nameLink(subject), count),
  );
}

function lineRows(line, heaviest, node, select) {
  const isRough = node.isUncertain && line.calls.length > 0;
  const row = element(
    "tr",
    { className: line === heaviest ? "line heaviest" : "line" },
    shareCell(line.selfShare),
    shareCell(line.totalShare, isRough),
    figureCell(`${line.number}`),
    element("td", { className: "code" }, line.text ?? ""),
  );
  row.style.setProperty("--heat", weightOf(line) / weightOf(heaviest) || 0);
  const gap = element("tr", {}, element("td", { colSpan: 3, className: "figure" }, "⋮"));
  const [indent] = (line.text ?? "").match(/^ */);
  const calls = line.calls.slice(0, MOST_CALLS).map((c) => callRow(c, indent, isRough, select));
  return [...(line.followsGap ? [gap] : []), row, ...calls];
}

function excerptParts({ file, note: remark, lines }, node, select) {
  const parts = remark ? [note(remark)] : [];
  if (!lines.length) return parts;
  const heaviest = lines.reduce((a, b) => (weightOf(b) > weightOf(a) ? b : a));
  const heading = (text, className) => element("th", { scope: "col", className }, text);
  const headings = ["Self", "Total", "Line"].map((text) => heading(text, "figure"));
  const body = element("tbody", {});
  for (const line of lines) body.append(...lineRows(line, heaviest, node, select));
  const head = element("thead", {}, element("tr", {}, ...headings, heading(file, "code")));
  return [...parts, element("div", { className: "listing" }, element("table", {}, head, body))];
}

export function sourceView(slice, node, select) {
  const excerpts = slice.excerptsOf(node);
  const parts = excerpts.flatMap((excerpt) => excerptParts(excerpt, node, select));
  const remark = slice.compares ? "shares of the new profile" : "shares of the whole";
  const absent =
    "Not included: only the program's hot functions are, or those given to --function.";
  return element(
    "div",
    { id: "source" },
    element("h3", {}, "Source", tag(excerpts.length ? remark : "")),
    ...(excerpts.length ? parts : [note(absent)]),
  );
}

// Each listing starts with its heaviest line in sight.
export function scrollToHeaviest(panel) {
  for (const row of panel.querySelectorAll(".listing .heaviest")) {
    const listing = row.closest(".listing");
    listing.scrollTop = row.offsetTop - listing.clientHeight / 2;
  }
}
