// The picture of which lane holds which element: a whole tile, and a part of it enlarged.

/** @param {Picture} picture */
function layoutsFigure({ layouts, lanes }) {
  return figure(
    "layouts",
    "Which lane holds which element",
    `A tile lives in the registers of the block's threads, which run in warps of ${lanes} lanes. ` +
      "A matrix instruction dictates which lane holds what, so one thread's elements are scattered. " +
      "Point at an element to see all that its thread holds.",
    layouts.length
      ? chooser(
          "Tile",
          layouts,
          (layout) => layout.title,
          (layout) => drawLayout(layout, lanes),
        )
      : absent("No layout of a product is known for this kernel."),
  );
}

/**
 * Covers a grid with rectangles whose cells have one value.
 * @param {Grid} grid @param {(row: number, column: number) => number} valueAt
 */
function findRegions(grid, valueAt) {
  /** @typedef {{row: number, column: number, rows: number, columns: number, value: number}} Region */
  /** @type {Region[]} */
  const regions = [];
  /** @type {Region[]} The last region to start in each column. */
  const above = [];
  for (let row = 0; row < grid.rows; ++row) {
    for (let column = 0, columns = 0; column < grid.columns; column += columns) {
      const value = valueAt(row, column);
      columns = 1;
      while (column + columns < grid.columns && valueAt(row, column + columns) === value) ++columns;
      const last = above[column];
      if (last?.value === value && last.columns === columns && last.row + last.rows === row)
        ++last.rows;
      else regions.push((above[column] = { row, column, rows: 1, columns, value }));
    }
  }
  return regions.map(({ row, column, rows, columns, value }) => ({
    box: grid.box(row, column, rows, columns),
    value,
  }));
}

/** @param {Grid} grid @param {(row: number, column: number) => number} warpAt */
function drawWarps(grid, warpAt) {
  const regions = findRegions(grid, warpAt);
  const paths = range(TINTS).map(() => "");
  for (const { box, value } of regions) paths[value % TINTS] += outline(box);
  return {
    shapes: paths.map((d, tint) => svg("path", { d, class: `cell tint${tint}` })),
    names: regions.map(
      ({ box, value }) =>
        textIn(box, `warp ${value}`, "haloed") || textIn(box, `w${value}`, "haloed"),
    ),
  };
}

/** @param {Layout} layout @param {number} lanes */
function drawLayout(
  { title, shape: [rows, columns], instruction, copies, threads, registers },
  lanes,
) {
  /** @param {number} row @param {number} column */
  const threadAt = (row, column) => threads[row * columns + column];
  /** @param {number} row @param {number} column */
  const warpAt = (row, column) => Math.floor(threadAt(row, column) / lanes);

  const scale = Math.min(480 / columns, 400 / rows, 24);
  const whole = new Grid(
    rows,
    columns,
    4,
    4,
    Math.max(scale, 48 / columns),
    Math.max(scale, 48 / rows),
  );
  const warps = drawWarps(whole, warpAt);
  const held = svg("path", { class: "held" });
  const piece = svg("path", { class: "edge" });
  const frame = cursorShape();
  const overview = drawing(
    `The whole of ${title}`,
    whole.right + 4,
    whole.bottom + 4,
    warps.shapes,
    frame.element,
    piece,
    held,
    warps.names,
  );

  const part = new Grid(Math.min(rows, 16), Math.min(columns, 16), 30, 20, 28, 24);
  const [enlarged, cursor] = [svg("g"), cursorShape()];
  const detail = drawing(
    `Part of ${title}, by lane`,
    part.right + 4,
    part.bottom + 4,
    enlarged,
    cursor.element,
  );

  /** @param {number} top @param {number} left @param {number} thread */
  const enlarge = (top, left, thread) => {
    const shownRows = range(Math.min(part.rows, rows - top));
    const shownColumns = range(Math.min(part.columns, columns - left));
    const cells = shownRows.flatMap((r) =>
      shownColumns.flatMap((c) => {
        const [box, owner] = [part.box(r, c), threadAt(top + r, left + c)];
        const kind = owner === thread ? "held" : `tint${warpAt(top + r, left + c) % TINTS}`;
        return [
          rectangle(box, `cell ${kind}`),
          textIn(box, owner % lanes, owner === thread ? "inverse" : ""),
        ];
      }),
    );
    const [high, wide] = instruction ?? [Infinity, Infinity];
    const edges =
      high <= part.rows &&
      wide <= part.columns &&
      shownRows.flatMap((r) =>
        shownColumns
          .filter((c) => (top + r) % high === 0 && (left + c) % wide === 0)
          .map((c) => rectangle(part.box(r, c, high, wide), "edge")),
      );
    fill(
      enlarged,
      cells,
      edges,
      shownRows.map((r) => textIn(part.box(r, -1), top + r, "axis")),
      shownColumns.map((c) => textIn(part.box(-0.9, c), left + c, "axis")),
    );
    frame.moveTo(whole.box(top, left, shownRows.length, shownColumns.length));
  };

  const said = readout();
  /** @type {Pair} */
  let position = [0, 0];
  let [top, left] = [0, 0];
  /** @param {number} row @param {number} column */
  const visit = (row, column) => {
    if (!whole.has(row, column)) return;
    position = [row, column];
    [top, left] = [row - (row % part.rows), column - (column % part.columns)];
    const thread = threadAt(row, column);
    const own = [];
    for (let at = threads.indexOf(thread); at >= 0; at = threads.indexOf(thread, at + 1))
      own.push(outline(whole.box(Math.floor(at / columns), at % columns)));
    held.setAttribute("d", own.join(""));
    if (instruction) {
      const [high, wide] = instruction;
      const box = whole.box(row - (row % high), column - (column % wide), high, wide);
      piece.setAttribute("d", outline(box));
    }
    enlarge(top, left, thread);
    cursor.moveTo(part.box(row - top, column - left));
    fill(
      said,
      facts("values", [
        ["Element", `[${row}, ${column}]`],
        ["Thread", `${thread}`],
        ["Warp", `${warpAt(row, column)}`],
        ["Lane", `${thread % lanes}`],
        ["Register", `${registers[row * columns + column]}`],
        ["Thread holds", plural(own.length, "element")],
      ]),
    );
  };
  followPointer(overview, whole, visit);
  followPointer(detail, part, (row, column) => visit(top + row, left + column));
  for (const element of [overview, detail]) followKeys(element, whole, () => position, visit);
  visit(0, 0);

  return [
    html(
      "div",
      { class: "panes" },
      pane(`The whole tile, ${rows} × ${columns}, by warp`, overview),
      pane("The framed part, with each element's lane", detail),
    ),
    legend({
      held: "held by this thread",
      edge: instruction && `one instruction's ${instruction.join(" × ")}`,
    }),
    copies > 1 && absent(`${copies} threads hold a copy of each element. The first is shown.`),
    said,
  ];
}
