// The estimate of each launch: what its units and its warps do, and what they wait for.

/**
 * @typedef {object} Estimate
 * @property {number} microseconds
 * @property {number} matrix_busy
 * @property {string} bound
 * @property {Launch[]} launches
 *
 * @typedef {object} Launch
 * @property {string} kernel
 * @property {number} microseconds
 * @property {number} matrix_busy
 * @property {string} bound
 * @property {number} blocks
 * @property {{cause: string, location: string, share: number}[]} stalls
 * @property {Chart[]} charts
 *
 * @typedef {object} Chart
 * @property {string} title
 * @property {number} cycles
 * @property {ChartRow[]} units Each column is a digit: the ninths for which the unit is busy.
 * @property {ChartRow[]} warps Each column is a key of ACTIVITIES, or a space.
 *
 * @typedef {{name: string, columns: string}} ChartRow
 */

/** @type {Record<string, [string, string]>} */
const ACTIVITIES = {
  P: ["Products", "--accent"],
  A: ["Arithmetic", "--good"],
  M: ["Accesses", "--string"],
  p: ["Waiting for a product", "--tint0"],
  a: ["Waiting for arithmetic", "--tint2"],
  s: ["Waiting for shared memory", "--tint1"],
  g: ["Waiting for global memory", "--tint3"],
  b: ["Waiting for other warps", "--rule"],
};

/** @param {number} share */
function formatShare(share) {
  return `${Math.round(100 * share)}%`;
}

/**
 * Equal neighbours become one rectangle.
 * @param {ChartRow} row @param {(mark: string) => [string, string, number]} describe
 */
function chartRow({ name, columns }, describe) {
  const runs = [...columns.matchAll(/([^ 0])\1*/g)].map((run) => {
    const [text, colour, height] = describe(run[1]);
    const place = { x: run.index ?? 0, width: run[0].length, y: 1 - height, height };
    return svg("rect", { ...place, style: `fill: var(${colour})` }, svg("title", {}, text));
  });
  const box = { viewBox: `0 0 ${columns.length} 1`, preserveAspectRatio: "none" };
  return [html("span", {}, name), svg("svg", { ...box, role: "img", "aria-label": name }, runs)];
}

/** @param {Chart} chart */
function drawChart({ title, cycles, units, warps }) {
  /** @param {string} digit @returns {[string, string, number]} */
  const unit = (digit) => [`${formatShare(Number(digit) / 9)} busy`, "--muted", Number(digit) / 9];
  return [
    html("p", { class: "muted" }, `${formatNumber(Math.round(cycles))} cycles: ${title}`),
    html(
      "div",
      { class: "chart" },
      units.flatMap((row) => chartRow(row, unit)),
      warps.flatMap((row) => chartRow(row, (letter) => [...ACTIVITIES[letter], 1])),
    ),
  ];
}

/** @param {Launch} launch */
function launchCard(launch) {
  /** @param {[string, string]} activity */
  const key = ([text, colour]) =>
    html("li", {}, html("span", { style: `background: var(${colour})` }), text);
  return html(
    "div",
    { class: "card launch" },
    facts("values", [
      ["Estimate", `${formatNumber(launch.microseconds)} µs`],
      ["Matrix unit busy", formatShare(launch.matrix_busy)],
      ["Bound by", launch.bound],
      ["Blocks", formatNumber(launch.blocks)],
    ]),
    launch.charts.flatMap(drawChart),
    html("ul", { class: "activities" }, Object.values(ACTIVITIES).map(key)),
    launch.stalls.length > 0 && [
      html("p", {}, "The warps that compute spend their time:"),
      html(
        "ul",
        { class: "stalls" },
        launch.stalls.map(({ share, cause, location }) =>
          html("li", {}, `${formatShare(share)} ${cause}`, location && ` at ${location}`),
        ),
      ),
    ],
  );
}

/** @param {Estimate | null} estimate */
function drawEstimate(estimate) {
  if (!estimate) return [absent("There is no timeline without a kernel that runs rightly.")];
  const { launches, microseconds } = estimate;
  if (launches.length === 1) return [launchCard(launches[0])];
  const longest = launches.toSorted((a, b) => b.microseconds - a.microseconds).slice(0, 6);
  return [
    html("p", {}, `${launches.length} launches, estimated at ${formatNumber(microseconds)} µs.`),
    chooser("Longest", longest, (launch) => launch.kernel, launchCard),
  ];
}
