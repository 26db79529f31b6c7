// The schedule's source, in which a step's line leads to that step.

/**
 * Tells comments, strings, values, symbols and ops apart.
 * @param {string} line
 */
function highlight(line) {
  const token = /(\/\/.*)|("(?:[^"\\]|\\.)*"?)|(%[\w.$-]+)|(@[\w.$-]+)|\b([a-z]\w*(?:\.\w+)+)/g;
  const kinds = ["comment", "string", "value", "symbol", "op"];
  /** @type {Child[]} */
  const pieces = [];
  let end = 0;
  for (const match of line.matchAll(token)) {
    const kind = kinds[match.slice(1).findIndex(Boolean)];
    const start = match.index ?? 0;
    pieces.push(line.slice(end, start), html("span", { class: kind }, match[0]));
    end = start + match[0].length;
  }
  return [...pieces, line.slice(end)];
}

/** @param {Place} place */
function placeKey({ file, line }) {
  return `${file}:${line}`;
}

class SourceView {
  /**
   * @param {HTMLElement} element @param {Explanation} report
   * @param {(index: number) => void} choose
   */
  constructor(element, { files, steps }, choose) {
    this.element = element;
    this.steps = steps;
    this.chosen = 0;
    /** @type {Map<string, HTMLElement>} The lines that have steps, in the page's order. */
    this.lines = new Map();

    /** @type {Map<string, number[]>} */
    const stepsAt = new Map();
    steps.forEach((step, index) => {
      for (const key of new Set(step.places.map(placeKey)))
        stepsAt.set(key, [...(stepsAt.get(key) ?? []), index]);
    });

    /** @param {Place} place @param {string} text */
    const drawLine = (place, text) => {
      const own = stepsAt.get(placeKey(place));
      const parts = [
        html(
          "span",
          { class: "gutter" },
          html("span", { "aria-hidden": "true" }, `${place.line}`),
          own ? html("span", { class: "number" }, formatSpan(own[0], own[own.length - 1])) : null,
        ),
        html("code", {}, highlight(text)),
      ];
      if (!own) return html("div", { class: "line" }, parts);
      const next = () => choose(own[(own.indexOf(this.chosen) + 1) % own.length]);
      const line = button(
        { class: "line", "data-place": placeKey(place), tabindex: -1 },
        next,
        ...parts,
      );
      this.lines.set(placeKey(place), line);
      return line;
    };
    fill(
      element,
      files.map(({ name, text }, file) =>
        html(
          "div",
          { class: "file" },
          html("h3", {}, html("span", {}, name)),
          text
            .replace(/\n$/, "")
            .split(/\r?\n/)
            .map((line, index) => drawLine({ file, line: index + 1 }, line)),
        ),
      ),
      !files.length && absent("There is no schedule to show."),
    );

    const lines = [...this.lines.values()];
    (lines[0] ?? element).tabIndex = 0;
    element.addEventListener("keydown", (event) => {
      const at = lines.indexOf(/** @type {HTMLElement} */ (event.target));
      const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: lines.length - 1 }[event.key];
      if (at < 0 || to === undefined) return;
      event.preventDefault();
      if (!lines[to]) return;
      this.makeTabStop(lines[to]);
      lines[to].focus();
    });
  }

  /**
   * The source is one stop for Tab, however many steps it has.
   * @param {HTMLElement} stop
   */
  makeTabStop(stop) {
    for (const line of this.lines.values()) line.tabIndex = line === stop ? 0 : -1;
  }

  /**
   * Marks a step's own line, and the includes that led to it.
   * @param {number} index
   */
  mark(index) {
    this.chosen = index;
    const keys = this.steps[index].places.map(placeKey);
    for (const [key, line] of this.lines) {
      line.setAttribute("aria-current", String(key === keys[0]));
      line.classList.toggle("including", keys.indexOf(key) > 0);
      if (line === document.activeElement) this.makeTabStop(line);
    }
  }

  /**
   * Scrolls the source, and not the page, to a line.
   * @param {Place | undefined} place
   */
  reveal(place) {
    const line = place && this.lines.get(placeKey(place));
    if (!line) return;
    this.makeTabStop(line);
    const { scrollTop, clientHeight } = this.element;
    if (line.offsetTop < scrollTop + 48 || line.offsetTop > scrollTop + clientHeight - 48)
      this.element.scrollTop = line.offsetTop - clientHeight / 2;
  }
}
