// The picture of the blocks' tiles over the problem.

/** @param {Picture} picture */
function tilesFigure({ tiles }) {
  return figure(
    "tiles",
    "Tiles over the problem",
    "The result C is cut into tiles, and one block of threads computes each. A block walks along " +
      "K, reading one band of A and one of B. Blocks that are launched close together and share a " +
      "band can find it in the cache.",
    tiles?.blocks.length
      ? drawTiles(tiles)
      : absent("The grid is not known before the launch, as when sizes are dynamic."),
  );
}

/**
 * A band of an operand, cut into the steps along K if they are few enough to see.
 * @param {Box} box @param {number} steps @param {boolean} across
 */
function bandPath(box, steps, across) {
  const pieces = steps <= 32 ? steps : 1;
  const [width, height] = across
    ? [box.width / pieces, box.height]
    : [box.width, box.height / pieces];
  return range(pieces)
    .map((piece) =>
      outline({
        x: box.x + (across ? piece * width : 0),
        y: box.y + (across ? 0 : piece * height),
        width,
        height,
      }),
    )
    .join("");
}

/** @param {Tiles} tiles */
function drawTiles({ problem: [M, N, K], tile: [m, n, k], blocks, blocks_total: total }) {
  const cells = blocks.map(([row, column]) => [Math.floor(row / m), Math.floor(column / n)]);
  const launched = new Map(cells.map((cell, index) => [String(cell), index]));
  // Clusters can round the grid up past the problem's edge.
  const rows = Math.max(Math.ceil(M / m), ...cells.map(([row]) => row + 1));
  const columns = Math.max(Math.ceil(N / n), ...cells.map(([, column]) => column + 1));
  const scale = Math.min(400 / (columns * n), 280 / (rows * m));
  // A thin problem is stretched, so that it can still be seen.
  const grid = new Grid(
    rows,
    columns,
    116,
    100,
    Math.max(n * scale, 48 / columns),
    Math.max(m * scale, 48 / rows),
  );
  const steps = K && k ? Math.ceil(K / k) : 1;
  const c = grid.box(0, 0, M / m, N / n);
  const a = { ...c, x: 22, width: 84 };
  const b = { ...c, y: 6, height: 84 };
  const [bandA, bandB] = [svg("path", { class: "band" }), svg("path", { class: "band" })];

  const boxes = cells.map(([row, column]) => grid.box(row, column));
  const route = boxes.map((box) => `${box.x + box.width / 2},${box.y + box.height / 2}`);
  const edge = Math.min(grid.cellWidth, grid.cellHeight) >= 6 ? "cell" : "";
  const element = drawing(
    "Tiles over the problem",
    grid.right + 26,
    grid.bottom + 24,
    [a, b, grid.whole()].map((box) => rectangle(box, "blank")),
    boxes.map((box, index) => {
      const shape = rectangle(box, `launched ${edge}`);
      shape.style.setProperty("--lateness", `${(100 * index) / Math.max(1, boxes.length - 1)}%`);
      return shape;
    }),
    boxes.length <= 256 && svg("polyline", { points: route.join(" "), class: "route" }),
    !!textIn(boxes[0], boxes.length - 1) && boxes.map((box, index) => textIn(box, index, "haloed")),
    rectangle(c, "edge"),
    bandA,
    bandB,
    textAt(10, a.y + a.height / 2, "A", "name"),
    textAt(b.x + b.width + 14, b.y + b.height / 2, "B", "name"),
    textAt(grid.right + 14, a.y + a.height / 2, "C", "name"),
    textAt(a.x + a.width / 2, grid.bottom + 13, K ? `K = ${K}` : "K", "axis"),
    textAt((grid.x + grid.right) / 2, grid.bottom + 13, `${M} × ${N}`, "axis"),
  );

  const said = readout();
  addCursor(element, grid, [cells[0][0], cells[0][1]], (row, column) => {
    const { x, y, width, height } = grid.box(
      row,
      column,
      clamp(M / m - row, 0, 1),
      clamp(N / n - column, 0, 1),
    );
    bandA.setAttribute("d", bandPath({ ...a, y, height }, steps, true));
    bandB.setAttribute("d", bandPath({ ...b, x, width }, steps, false));
    /** @param {number} index @param {number} side @param {number} size */
    const covered = (index, side, size) =>
      index * side < size
        ? formatSpan(index * side, Math.min(size, (index + 1) * side) - 1)
        : "none";
    fill(
      said,
      facts("values", [
        [
          "Launch order",
          String(launched.get(String([row, column])) ?? `after ${blocks.length - 1}`),
        ],
        ["Rows", covered(row, m, M)],
        ["Columns", covered(column, n, N)],
      ]),
    );
  });

  return html(
    "div",
    { class: "panes" },
    pane(null, element),
    html(
      "div",
      { class: "aside" },
      facts("table", [
        ["Problem, M × N × K", `${M} × ${N} × ${K ?? "?"}`],
        ["Tile", [m, n, k].filter(Boolean).join(" × ")],
        ["Tiles", formatNumber(total)],
        ["Steps along K", K && k ? formatNumber(steps) : "unknown"],
      ]),
      legend({
        launched: "launched first",
        "launched last": "launched last",
        band: "what the block reads",
        edge: (rows * m > M || columns * n > N) && "C itself, which some tiles overhang",
      }),
      total > blocks.length && absent(`Only the first ${plural(blocks.length, "tile")} are drawn.`),
      said,
    ),
  );
}
