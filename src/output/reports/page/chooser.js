// The choice of metric and thread, and a note on the numbers that it gives.
import { byId, element } from "./dom.js";
import { exact } from "./words.js";

function fill(menu, labels, leftOut, option) {
  menu.replaceChildren(...labels.map((label) => new Option(label || "All threads", label)));
  if (leftOut) {
    menu.append(element("option", { disabled: true }, `${exact(leftOut)} more: use ${option}`));
  }
  menu.hidden = menu.length < 2;
}

export class Chooser {
  #profile;
  #slice;

  constructor(profile, address) {
    this.#profile = profile;
    fill(byId("metric"), profile.metrics, profile.metricsLeftOut, "--metric");
    for (const name of ["metric", "thread"]) {
      byId(name).onchange = () => address.go({ [name]: byId(name).value, zoom: "" });
    }
  }

  show({ slice }) {
    if (slice === this.#slice) return;
    this.#slice = slice;
    const { labels, leftOut } = this.#profile.threads(slice.metric);
    fill(byId("thread"), ["", ...labels], leftOut, "--thread");
    byId("metric").value = slice.metric;
    byId("thread").value = slice.thread;

    const { drawnSlice } = this.#profile;
    const warnings = slice.warnings.filter((text) => !drawnSlice.warnings.includes(text));
    byId("chosen").hidden = slice === drawnSlice;
    byId("chosen").replaceChildren(
      element("b", {}, `${slice.thread && `${slice.thread}: `}${slice.summary}.`),
      ` The call graph and the summary above stay with ${drawnSlice.metric}`,
      slice.thread ? " and all threads." : ".",
      ...warnings.map((text) => ` Warning: ${text}.`),
    );
  }
}
