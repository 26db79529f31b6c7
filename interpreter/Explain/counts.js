// What the simulator counted: for one step, and in the table of all steps.

/**
 * @typedef {object} Measure
 * @property {string} name
 * @property {(counts: Counts) => ?number} read
 * @property {(value: number) => string} format
 */

/** @param {Record<string, number>} widths */
function meanWidth(widths) {
  let [bytes, accesses] = [0, 0];
  for (const [width, count] of Object.entries(widths)) {
    bytes += Number(width) * count;
    accesses += count;
  }
  // Rounded as it is shown, so that no arrow marks a change that cannot be seen.
  return accesses ? Math.round((10 * bytes) / accesses) / 10 : null;
}

/** @returns {Measure[]} */
function measures() {
  const [bytes, number] = [formatBytes, formatNumber];
  return [
    {
      name: "Global traffic",
      read: (c) => c.global_read_bytes + c.global_written_bytes,
      format: bytes,
    },
    { name: "Mean global access", read: (c) => meanWidth(c.global_widths), format: bytes },
    {
      name: "Shared traffic",
      read: (c) => c.shared_read_bytes + c.shared_written_bytes,
      format: bytes,
    },
    { name: "Mean shared access", read: (c) => meanWidth(c.shared_widths), format: bytes },
    { name: "Bank conflicts", read: (c) => c.bank_conflicts, format: number },
    { name: "Barriers", read: (c) => c.barriers, format: number },
    { name: "Matrix instructions", read: (c) => c.matrix_instructions, format: number },
  ];
}

/**
 * The share of the grid that was simulated.
 * @param {?Counts} [counts]
 */
function sampled(counts) {
  return counts?.blocks_total ? counts.blocks_run / counts.blocks_total : 1;
}

/**
 * A step's value of a measure, and the step before's if that is over as much of the grid.
 * @param {Measure} measure @param {Step[]} steps @param {number} index
 */
function measureStep({ read, format }, steps, index) {
  const [earlier, counts] = [steps[index - 1]?.counts, steps[index].counts];
  const value = counts && read(counts);
  const before = earlier && sampled(earlier) === sampled(counts) ? read(earlier) : null;
  const moved = value !== null && before !== null && value !== before;
  return {
    value,
    text: value === null ? "–" : format(value),
    was: before === null ? null : format(before),
    arrow:
      moved &&
      html(
        "span",
        { class: "arrow", role: "img", "aria-label": value > before ? "up" : "down" },
        value > before ? "▲" : "▼",
      ),
  };
}

/** @param {Step["result"]} result */
function resultBadge(result) {
  const text = { ok: "✓ right", wrong: "✕ wrong", unchecked: "– unchecked" }[result];
  return html("span", { class: `badge ${result}` }, text);
}

/** @param {Step} step */
function shortName(step) {
  return step.name.replace(/^transform\.(heddle\.)?/, "");
}

/** @param {Counts} counts */
function blocksCounted({ blocks_run: run, blocks_total: total }) {
  return run === total
    ? plural(total, "block")
    : `${formatNumber(run)} of ${plural(total, "block")}`;
}

/** @param {Counts} counts */
function countDetails(counts) {
  /** @param {Record<string, number>} widths */
  const byWidth = (widths) =>
    Object.entries(widths)
      .map(([width, count]) => `${formatNumber(count)} of ${width} B`)
      .join(", ") || "none";
  return facts("table", [
    ["Global bytes read", formatNumber(counts.global_read_bytes)],
    ["Global bytes written", formatNumber(counts.global_written_bytes)],
    ["Global accesses", byWidth(counts.global_widths)],
    ["Shared bytes read", formatNumber(counts.shared_read_bytes)],
    ["Shared bytes written", formatNumber(counts.shared_written_bytes)],
    ["Shared accesses", byWidth(counts.shared_widths)],
    ...Object.entries(counts.instructions).map(
      ([name, count]) => /** @type {[string, string]} */ ([name, formatNumber(count)]),
    ),
  ]);
}

/** @param {Step[]} steps @param {number} index */
function stepCounts(steps, index) {
  return facts(
    "counts",
    measures().map((measure) => {
      const { text, was, arrow, value } = measureStep(measure, steps, index);
      const unchanged = was !== null && value !== null ? "as before" : "";
      return [
        measure.name,
        html("b", {}, text),
        html("small", { class: arrow ? "moved" : "" }, arrow, arrow ? `from ${was}` : unchanged),
      ];
    }),
  );
}

/** @param {Step[]} steps @param {(index: number) => void} open */
function stepsTable(steps, open) {
  const columns = measures().map((measure) => {
    const cells = steps.map((_, index) => measureStep(measure, steps, index));
    const most = cells.reduce((most, cell) => Math.max(most, cell.value ?? 0), 0);
    return cells.map(({ value, text, arrow }) => {
      const cell = html("td", { class: arrow ? "count moved" : "count" }, arrow, text);
      cell.style.setProperty("--share", String(value ? value / most : 0));
      return cell;
    });
  });
  const anySampled = steps.some((step) => sampled(step.counts) < 1);
  const rows = steps.map((step, index) =>
    html(
      "tr",
      {},
      html(
        "th",
        { scope: "row" },
        button(
          {},
          () => open(index),
          html("span", { class: "number" }, `${index}`),
          shortName(step),
          !step.diff && html("small", { class: "muted" }, "no change"),
        ),
      ),
      html("td", {}, resultBadge(step.result)),
      anySampled && html("td", { class: "muted" }, step.counts ? blocksCounted(step.counts) : "–"),
      columns.map((cells) => cells[index]),
    ),
  );
  const head = html(
    "tr",
    {},
    ["Step", "Result"].map((name) => html("th", { scope: "col" }, name)),
    anySampled && html("th", { scope: "col" }, "Counted over"),
    measures().map(({ name }) => html("th", { scope: "col", class: "count" }, name)),
  );
  return {
    element: html(
      "div",
      { class: "card scrolls", role: "group", "aria-label": "All steps", tabindex: 0 },
      html("table", {}, html("thead", {}, head), html("tbody", {}, rows)),
    ),
    /** @param {number} chosen */
    mark: (chosen) =>
      rows.forEach((row, index) => row.classList.toggle("current", index === chosen)),
  };
}
