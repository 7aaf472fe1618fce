// Numbers as people read them. This follows output/words.c, and a test holds the two together.

const BYTES = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const PREFIXES = ["", "k", "M", "G", "T", "P"];
const COUNTED_NOUNS = ["cycles", "instructions", "bytes", "samples", "calls"];

export const exact = (count) => count.toLocaleString("en-US");

export const counted = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;

// As printf does, and toFixed does not, this rounds a tie to the even digit.
function fixed(value, places) {
  const isTie = (value * 2 ** (places + 1)) % 2 === 1;
  const scale = 10 ** places;
  return (isTie ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(places);
}

function threeDigits(value) {
  const rounded = Number(value.toPrecision(3));
  if (value >= 1e15 || (value > 0 && rounded < 1e-4)) {
    return rounded.toExponential().replace(/e-(\d)$/, "e-0$1");
  }
  if (value < 0.01) return `${rounded}`;
  if (value >= 999.5) return exact(Math.round(value));
  return fixed(value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

function scaleFor(value, unit) {
  if (unit === "seconds") {
    if (value === 0 || value >= 0.9995) return { divisor: 1, unit: "s" };
    if (value >= 0.9995e-3) return { divisor: 1e-3, unit: "ms" };
    return value >= 0.9995e-6 ? { divisor: 1e-6, unit: "µs" } : { divisor: 1e-9, unit: "ns" };
  }
  const base = unit === "bytes" ? 1024 : 1000;
  const last = unit === "bytes" || value >= 1e4 ? BYTES.length - 1 : 0;
  let step = 0;
  while (step < last && value / base ** step >= 999.5) step++;
  const divisor = base ** step;
  if (unit === "bytes") return { divisor, unit: BYTES[step] };
  return { divisor, prefix: PREFIXES[step], unit };
}

function scaled(value, { divisor, prefix = "", unit }) {
  if (divisor === 1 && unit !== "s" && Number.isInteger(value)) return exact(value);
  return threeDigits(value / divisor) + (value > 0 ? prefix : "");
}

export function formatCost(cost, unit) {
  const scale = scaleFor(cost, unit);
  const isOne = cost === 1 && COUNTED_NOUNS.includes(scale.unit);
  return `${scaled(cost, scale)} ${isOne ? scale.unit.slice(0, -1) : scale.unit}`;
}

export function formatCosts(before, after, unit) {
  const both = scaleFor(Math.max(before, after), unit);
  const least = Math.min(before, after);
  const areApart = least > 0 && least < 0.1 * both.divisor;
  const [first, second] = [before, after].map((cost) => (areApart ? scaleFor(cost, unit) : both));
  const start = first.unit === second.unit ? scaled(before, first) : formatCost(before, unit);
  return `${start} → ${scaled(after, second)} ${second.unit}`;
}

export function formatShare(share) {
  if (!(share > 0)) return "0%";
  if (share < 0.0005) return "<0.1%";
  return share >= 0.9995 && share < 1.0005 ? "100%" : `${fixed(100 * share, 1)}%`;
}

export const formatRoughShare = (share) => `~${fixed(100 * share, 0)}%`;

// "▲ 56%", or nothing for a change that is not marked.
export function formatMark({ before, after, verdict }, inShares) {
  if (!verdict) return "";
  const mark = verdict > 0 ? "▲" : "▼";
  const difference = Math.abs(after - before);
  if (inShares) return `${mark} ${fixed(100 * difference, 1)} pts`;
  if (before === 0) return mark;
  const percent = (100 * difference) / before;
  if (percent >= 1000) return `${mark} ${threeDigits(after / before)}×`;
  return `${mark} ${fixed(percent, percent < 9.95 ? 1 : 0)}%`;
}
