// The profile, unpacked from the rows that html_data.c writes. Texts there are numbers in `texts`.

const TINTS = ["plain", "warm", "hot", "cool"];

function unpackFunction([name, fullName, place, tag, tint, ...pairs], texts) {
  return {
    name: texts[name],
    fullName: texts[fullName],
    place: texts[place],
    tag: texts[tag],
    tint: TINTS[tint],
    figures: pairs.filter((_, i) => i % 2 === 0).map((text) => texts[text]),
    keys: pairs.filter((_, i) => i % 2 === 1),
  };
}

// A box such as "kernel", which stands for several functions and has no row in the table.
function standIn(name, remark) {
  return { name, fullName: name, place: "", tag: "", tint: "plain", remark };
}

// Parents come before their children, and siblings widest first. `top` stands above all stacks.
function unpackFrames({ frames, texts }, functions) {
  const top = { subject: standIn("all stacks", ""), share: 0, figures: "", children: [] };
  const all = [];
  for (const [above, row, share, shareText, costText, name] of frames) {
    const parent = above === null ? top : all[above];
    const subject = functions[row] ?? standIn(texts[name], "The table has it with its clones.");
    const figures = `${texts[shareText]} · ${texts[costText]}`;
    const frame = { parent, subject, share, figures, children: [] };
    parent.children.push(frame);
    all.push(frame);
    if (parent === top) top.share += share;
  }
  return all.length ? top : null;
}

export class Profile {
  #calls;
  #texts;

  constructor(data) {
    const { texts } = data;
    this.#calls = data.calls;
    this.#texts = texts;
    this.compares = data.compares;
    this.noun = data.noun;
    this.columns = data.columns;
    this.functions = data.functions.map((row) => unpackFunction(row, texts));
    this.boxes = data.boxes.map(([row, name, figures, isCold]) => ({
      subject:
        this.functions[row] ??
        standIn(texts[name], `This box stands for several functions: ${texts[figures]}`),
      isCold,
    }));
    this.arrows = data.arrows.map(([from, to, isHeaviest]) => ({ from, to, isHeaviest }));
    this.topFrame = unpackFrames(data, this.functions);
    this.framesLeftOut = data.framesLeftOut;
  }

  // The callers or the callees of a function, heaviest first.
  neighbours(subject, side) {
    const row = this.functions.indexOf(subject);
    const [own, other] = side === "callers" ? [1, 0] : [0, 1];
    return this.#calls
      .filter((call) => call[own] === row)
      .map((call) => {
        const [, , cost, weight, count, isIndirect] = call;
        const subject = this.functions[call[other]];
        return { subject, cost: this.#texts[cost], weight, count, isIndirect };
      })
      .sort((a, b) => b.weight - a.weight || b.count - a.count);
  }
}

// A test of whether a function has all the words of a query, or null for an empty query.
export function matcherFor(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return null;
  return (subject) => {
    subject.haystack ??= `${subject.name}\n${subject.fullName}`.toLowerCase();
    return words.every((word) => subject.haystack.includes(word));
  };
}
