// The picture of the pipelined loop, as a timeline of its slots.

/**
 * @typedef {{tile: number, from: number, to: number, kind: string, verb: string}} Bar
 *   Its ends are in iterations.
 * @typedef {{name: string, heading?: string, bars: Bar[]}} Track
 */

/** The part of an iteration that is drawn for what happens at its start. */
const EARLY = 0.4;

/** @param {Picture} picture */
function pipelineFigure({ pipeline }) {
  return figure(
    "pipeline",
    "The pipeline as a timeline",
    "Time runs to the right, one column for each iteration of the loop along K. While one tile is " +
      "multiplied, later ones are already on their way into other slots of shared memory. Widths " +
      "show order, not duration.",
    pipeline?.rows.length
      ? drawPipeline(pipeline)
      : absent("The loop is not pipelined: each iteration loads its tiles, waits, and multiplies."),
  );
}

/**
 * Joins the copies that run alike, such as A's and B's.
 * @param {Copy[]} copies
 */
function joinCopies(copies) {
  /** @type {Map<string, Copy>} */
  const joined = new Map();
  for (const copy of copies) {
    const key = String([copy.engine, copy.slots, copy.issue_lead, copy.fill_lead]);
    const earlier = joined.get(key);
    joined.set(key, earlier ? { ...copy, label: `${earlier.label}, ${copy.label}` } : copy);
  }
  return [...joined.values()];
}

/** @param {Copy} copy @param {number[]} tiles @param {boolean} overlapped @returns {Track[]} */
function copyTracks(
  { label, engine, slots, issue_lead: issue, fill_lead: lead },
  tiles,
  overlapped,
) {
  // An overlapped product still reads its slot when the next iteration starts.
  const late = overlapped ? EARLY : 0;
  const staged = issue > lead;
  /** @type {Track[]} */
  const tracks = range(slots).map((slot) => ({
    name: `slot ${slot}`,
    bars: tiles
      .filter((tile) => tile % slots === slot)
      .flatMap((tile) => {
        const from = tile - lead + (tile >= lead ? late : 0);
        const ready = lead ? tile : from + EARLY;
        return [
          { tile, from, to: ready, kind: "filling", verb: staged ? "store" : "load" },
          { tile, from: ready, to: tile + 1 + late, kind: "reading", verb: "read" },
        ];
      }),
  }));
  if (staged) {
    const bars = tiles.map((tile) => ({
      tile,
      from: tile - issue,
      to: tile - lead,
      kind: "filling",
      verb: "load",
    }));
    tracks.unshift({ name: "registers", bars });
  }
  tracks[0].heading = `${label} by ${engine}`;
  return tracks;
}

/**
 * @param {number[]} tiles @param {boolean} overlapped
 * @param {number} start When in its iteration a product can begin.
 * @returns {Track[]}
 */
function productTracks(tiles, overlapped, start) {
  const end = overlapped ? 1 + EARLY : 1;
  const names = overlapped ? ["even tiles", "odd tiles"] : ["product"];
  return names.map((name, index) => ({
    name,
    heading: index ? undefined : "Multiplying",
    bars: tiles
      .filter((tile) => tile % names.length === index)
      .map((tile) => ({
        tile,
        from: tile + start,
        to: tile + end,
        kind: "product",
        verb: "multiply",
      })),
  }));
}

/** @param {Pipeline} pipeline */
function drawPipeline({ stages, overlapped, rows }) {
  const copies = joinCopies(rows);
  const prologue = Math.max(...copies.map((copy) => copy.issue_lead));
  const iterations = Math.max(stages + 2, 6);
  const tiles = range(iterations + prologue);
  const tracks = [
    ...copies.flatMap((copy) => copyTracks(copy, tiles, overlapped)),
    ...productTracks(tiles, overlapped, copies.some((copy) => !copy.fill_lead) ? EARLY : 0),
  ];
  // A heading takes a row of its own.
  const lines = tracks.flatMap((track) => (track.heading ? [track.heading, track] : [track]));
  const columns = prologue + iterations;
  const width = Math.min(1000, innerWidth - 180);
  const grid = new Grid(lines.length, columns, 84, 24, Math.max(width / columns, 52), 27);

  /** @type {{tile: number, shape: SVGElement}[]} */
  const drawn = [];
  const shapes = lines.flatMap((line, row) => {
    const y = grid.box(row + 0.5).y;
    if (typeof line === "string") return [textAt(2, y + 2, line, "name start haloed")];
    const bars = line.bars
      .filter((bar) => bar.from < iterations)
      .flatMap((bar) => {
        const box = grid.box(
          row + 0.08,
          prologue + bar.from + 0.02,
          0.84,
          Math.min(bar.to, iterations) - bar.from - 0.04,
        );
        const shape = setAttributes(rectangle(box, bar.kind), { rx: 4 });
        const kind = bar.kind === "product" ? "inverse" : "";
        drawn.push({ tile: bar.tile, shape });
        return [shape, textIn(box, `${bar.verb} ${bar.tile}`, kind) || textIn(box, bar.tile, kind)];
      });
    return [textAt(grid.x - 8, y, line.name, "axis end"), ...bars];
  });
  const element = drawing(
    "The pipeline",
    grid.right + 4,
    grid.bottom + 4,
    rectangle(grid.box(0, 0, grid.rows, prologue), "shade"),
    textIn(grid.box(-0.9, 0, 1, prologue), "prologue", "axis"),
    range(iterations).flatMap((k) => [
      svg("path", { d: `M${grid.box(0, prologue + k).x} 4V${grid.bottom}`, class: "rule" }),
      textIn(grid.box(-0.9, prologue + k), `k = ${k}`, "axis"),
    ]),
    shapes,
  );

  const said = readout();
  const slot = lines.findIndex((line) => typeof line !== "string" && line.name === "slot 0");
  addCursor(element, grid, [slot, prologue], (row, column) => {
    const [line, k] = [lines[row], column - prologue];
    /** @param {Track} track */
    const barsOf = (track) => track.bars.filter((bar) => bar.from <= k + 0.5 && k + 0.5 < bar.to);
    const here = typeof line === "string" ? undefined : barsOf(line)[0];
    for (const { tile, shape } of drawn) shape.classList.toggle("followed", tile === here?.tile);
    const ahead = new Set(
      tracks
        .flatMap(barsOf)
        .map((bar) => bar.tile)
        .filter((tile) => tile > k),
    );
    fill(
      said,
      facts("values", [
        ["Iteration", k < 0 ? "prologue" : `${k}`],
        ["Here", here ? `${here.verb} tile ${here.tile}` : "nothing"],
        ["Multiplying", k < 0 ? "nothing" : `tile ${k}`],
        ["Tiles on their way", [...ahead].sort((a, b) => a - b).join(", ") || "none"],
      ]),
    );
  });

  return [
    pane(
      plural(stages, "stage") +
        (overlapped ? "; each product is awaited in the next iteration" : ""),
      element,
    ),
    legend({ filling: "on its way", reading: "being read", product: "being multiplied" }),
    said,
  ];
}
