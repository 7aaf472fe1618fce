// What is being looked at, kept in the address after "#", so that Back and links work.

const BLANK = { view: "", function: "", metric: "", thread: "", stacks: "", zoom: "", search: "" };

export class Address {
  #onChange;
  state;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#read();
    addEventListener("popstate", () => {
      this.#read();
      onChange();
    });
  }

  // A change that Back undoes.
  go(change) {
    this.#write(change, "pushState");
  }

  amend(change) {
    this.#write(change, "replaceState");
  }

  #read() {
    this.state = { ...BLANK, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
  }

  #write(change, method) {
    const isNew = Object.entries(change).some(([name, value]) => this.state[name] !== value);
    this.state = { ...this.state, ...change };
    const given = Object.entries(this.state).filter(([, value]) => value);
    try {
      if (isNew) history[method](null, "", `#${new URLSearchParams(given)}`);
    } catch {
      // A sandboxed frame has no address of its own to change, and the page works without.
    }
    this.#onChange();
  }
}
