// One step: its result, documentation, counts and diff.

/**
 * Text with `code` in it.
 * @param {string} text
 */
function inlineCode(text) {
  return text
    .split(/`([^`]+)`/)
    .map((piece, index) => (index % 2 ? html("code", {}, piece) : piece));
}

/**
 * Paragraphs, lists and fenced code.
 * @param {string} text
 */
function prose(text) {
  return text.split(/^ *```.*\n?/m).flatMap((part, index) => {
    if (index % 2) return [html("pre", {}, html("code", {}, highlight(part.trimEnd())))];
    return part.split(/\n\s*\n/).flatMap((paragraph) => {
      const [start, ...items] = paragraph.split(/^ *- /m);
      return [
        !!start.trim() && html("p", {}, inlineCode(start)),
        items.length > 0 &&
          html(
            "ul",
            {},
            items.map((item) => html("li", {}, inlineCode(item))),
          ),
      ];
    });
  });
}

/** @param {Step} step */
function drawDiff({ diff, diff_lines_omitted: omitted }) {
  if (!diff) return [absent("This step left the IR as it was.")];
  const lines = diff.replace(/\n$/, "").split("\n");
  /** @param {string} sign */
  const count = (sign) => formatNumber(lines.filter((line) => line[0] === sign).length);
  return [
    html(
      "h4",
      {},
      "Lines of IR: ",
      html(
        "span",
        { class: "muted" },
        `${count("+")} added, ${count("-")} removed` +
          (omitted ? `, and ${plural(omitted, "more line")} left out` : ""),
      ),
    ),
    html(
      "div",
      { class: "diff", role: "group", "aria-label": "Diff of the IR", tabindex: 0 },
      lines.map((line) => {
        const kind = { "+": "added", "-": "removed", "@": "hunk" }[line[0]] ?? "";
        return html("div", { class: kind }, kind === "hunk" ? line : highlight(line));
      }),
    ),
  ];
}

class StepView {
  /**
   * @param {HTMLElement} element @param {Explanation} report
   * @param {(index: number) => void} choose @param {(place: Place) => void} reveal
   */
  constructor(element, report, choose, reveal) {
    this.report = report;
    this.reveal = reveal;
    this.index = 0;
    /** @type {Set<string>} The folds that stay open from step to step. */
    this.opened = new Set();
    this.heading = html("div", { class: "step-title", role: "status" });
    this.body = html("div", { class: "step-body" });
    // These outlive a step, so that they keep the focus.
    this.buttons = [-1, 1].map((by) =>
      button(
        { class: "turn", "aria-label": by < 0 ? "Previous step" : "Next step" },
        () => report.steps[this.index + by] && choose(this.index + by),
        by < 0 ? "←" : "→",
      ),
    );
    fill(element, html("div", { class: "step-head" }, this.heading, this.buttons), this.body);
  }

  /** @param {string} key @param {Child[]} summary @param {Child | Child[]} content */
  fold(key, summary, content) {
    const element = html(
      "details",
      { class: key, ...(this.opened.has(key) && { open: "" }) },
      html("summary", {}, summary),
      content,
    );
    element.addEventListener("toggle", () =>
      element.hasAttribute("open") ? this.opened.add(key) : this.opened.delete(key),
    );
    return element;
  }

  /** @param {Step} step */
  documentation({ name }) {
    if (this.index === 0) return html("p", {}, "The program before any step has run.");
    if (!Object.hasOwn(this.report.docs, name))
      return absent("This op comes from upstream MLIR or a plugin, and is documented there.");
    const { summary, description } = this.report.docs[name];
    return this.fold(
      "docs",
      [html("span", { class: "muted" }, "Docs: "), ...inlineCode(summary)],
      prose(description),
    );
  }

  /** @param {Step} step */
  places({ places }) {
    return (
      places.length > 0 &&
      html(
        "p",
        { class: "places" },
        places.flatMap((place, index) => [
          index ? " from " : "At ",
          button(
            {},
            () => this.reveal(place),
            `${this.report.files[place.file]?.name}:${place.line}`,
          ),
        ]),
      )
    );
  }

  /** @param {number} index */
  show(index) {
    const { steps } = this.report;
    const step = steps[index];
    this.index = index;
    this.buttons[0].setAttribute("aria-disabled", String(index === 0));
    this.buttons[1].setAttribute("aria-disabled", String(index === steps.length - 1));
    fill(
      this.heading,
      html("span", { class: "number" }, `${index}`),
      html("h3", { id: "step-name" }, step.name),
      resultBadge(step.result),
    );
    const error =
      step.max_error === null ? "" : `; largest error ${Number(step.max_error.toPrecision(2))}`;
    fill(
      this.body,
      this.places(step),
      this.documentation(step),
      step.findings.map((text) => html("pre", { class: `message ${step.result}` }, text)),
      step.remarks.map((text) => html("pre", { class: "message" }, text)),
      step.counts
        ? [
            stepCounts(steps, index),
            this.fold(
              "more",
              [`All counts, over ${blocksCounted(step.counts)}${error}`],
              countDetails(step.counts),
            ),
          ]
        : absent(`No launch was simulated at this step, so nothing is counted${error}.`),
      drawDiff(step),
    );
    this.body.scrollTop = 0;
  }
}
