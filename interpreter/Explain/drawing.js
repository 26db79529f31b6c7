// What the pictures share: a frame, shapes, and a cursor for the pointer and the keys.

/** The tints that the style sheet has, as `tint0` and on. */
const TINTS = 8;

/** Cells of one size, with their top left corner at (x, y). */
class Grid {
  /**
   * @param {number} rows @param {number} columns @param {number} x @param {number} y
   * @param {number} cellWidth @param {number} cellHeight
   */
  constructor(rows, columns, x, y, cellWidth, cellHeight) {
    this.rows = rows;
    this.columns = columns;
    this.x = x;
    this.y = y;
    this.cellWidth = cellWidth;
    this.cellHeight = cellHeight;
    this.right = x + columns * cellWidth;
    this.bottom = y + rows * cellHeight;
  }

  /** The rectangle of some cells, which need not be whole. */
  box(row = 0, column = 0, rows = 1, columns = 1) {
    return {
      x: this.x + column * this.cellWidth,
      y: this.y + row * this.cellHeight,
      width: columns * this.cellWidth,
      height: rows * this.cellHeight,
    };
  }

  whole() {
    return this.box(0, 0, this.rows, this.columns);
  }

  /** @param {number} row @param {number} column */
  has(row, column) {
    return row >= 0 && row < this.rows && column >= 0 && column < this.columns;
  }
}

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/** @param {Box} box @param {string} kind */
function rectangle(box, kind) {
  return svg("rect", { ...box, class: kind });
}

/**
 * A rectangle as part of a path, for when there are too many for an element each.
 * @param {Box} box
 */
function outline({ x, y, width, height }) {
  return `M${x} ${y}h${width}v${height}h${-width}z`;
}

/** @param {number} x @param {number} y @param {string | number} text */
function textAt(x, y, text, kind = "") {
  return svg("text", { x, y, class: kind }, String(text));
}

/**
 * Text in the middle of a box, if it fits.
 * @param {Box} box @param {string | number} text
 */
function textIn(box, text, kind = "") {
  const fits = box.height >= 12 && box.width >= 6.7 * String(text).length + 1;
  return fits && textAt(box.x + box.width / 2, box.y + box.height / 2, text, kind);
}

/**
 * A drawing that shrinks a little, and then scrolls so that its text stays legible.
 * @param {string} label @param {number} width @param {number} height
 * @param {...(Child | Child[])} shapes
 */
function drawing(label, width, height, ...shapes) {
  const element = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "application",
      "aria-roledescription": "picture",
      "aria-label": `${label}. The arrow keys move its cursor.`,
      tabindex: 0,
    },
    ...shapes,
  );
  element.style.maxWidth = `${width * 1.2}px`;
  element.style.minWidth = `${width * 0.8}px`;
  return element;
}

/** @param {Child} caption @param {SVGElement} element */
function pane(caption, element) {
  return html(
    "div",
    { class: "pane" },
    caption && html("p", { class: "caption" }, caption),
    html("div", { class: "scrolls" }, element),
  );
}

/** Where a picture says what is under its cursor. */
function readout() {
  return html("div", { class: "readout", role: "status" });
}

/** @param {Record<string, string | false | null>} meanings By the class of a shape. */
function legend(meanings) {
  const entries = Object.entries(meanings);
  return html(
    "ul",
    { class: "legend" },
    entries.map(
      ([kind, meaning]) =>
        meaning &&
        html(
          "li",
          {},
          svg(
            "svg",
            { viewBox: "0 0 20 14", "aria-hidden": "true" },
            rectangle({ x: 1, y: 1, width: 18, height: 12 }, kind),
          ),
          meaning,
        ),
    ),
  );
}

/** A cursor that shows on any fill. */
function cursorShape() {
  const shapes = [svg("rect", { class: "halo" }), svg("rect")];
  return {
    element: svg("g", { class: "cursor" }, shapes),
    /** @param {Box} box */
    moveTo: (box) => shapes.forEach((shape) => setAttributes(shape, box)),
  };
}

/**
 * Reports the cell under the pointer.
 * @param {SVGElement} element @param {Grid} grid
 * @param {(row: number, column: number) => void} visit
 */
function followPointer(element, grid, visit) {
  /** @param {PointerEvent} event */
  const follow = (event) => {
    const toDrawing = /** @type {SVGSVGElement} */ (element).getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toDrawing);
    const row = Math.floor((y - grid.y) / grid.cellHeight);
    const column = Math.floor((x - grid.x) / grid.cellWidth);
    if (grid.has(row, column)) visit(row, column);
  };
  element.addEventListener("pointermove", follow);
  element.addEventListener("pointerdown", follow);
}

/**
 * Reports where the keys lead from `position()`, and keeps the drawing's cursor in view.
 * @param {SVGElement} element @param {Grid} grid @param {() => Pair} position
 * @param {(row: number, column: number) => void} visit
 */
function followKeys(element, grid, position, visit) {
  element.addEventListener("keydown", (event) => {
    const stride = event.shiftKey ? 8 : 1;
    const move = {
      ArrowUp: [-stride, 0],
      ArrowDown: [stride, 0],
      ArrowLeft: [0, -stride],
      ArrowRight: [0, stride],
      Home: [0, -grid.columns],
      End: [0, grid.columns],
    }[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [row, column] = position();
    visit(clamp(row + move[0], 0, grid.rows - 1), clamp(column + move[1], 0, grid.columns - 1));
    element.querySelector(".cursor")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

/**
 * Gives a drawing a cursor that both the pointer and the keys move.
 * @param {SVGElement} element @param {Grid} grid @param {Pair} start
 * @param {(row: number, column: number) => void} visit
 */
function addCursor(element, grid, start, visit) {
  const cursor = cursorShape();
  let position = start;
  /** @param {number} row @param {number} column */
  const moveTo = (row, column) => {
    position = [row, column];
    cursor.moveTo(grid.box(row, column));
    visit(row, column);
  };
  element.append(cursor.element);
  followPointer(element, grid, moveTo);
  followKeys(element, grid, () => position, moveTo);
  moveTo(...start);
}

/** @param {string} id @param {string} title @param {string} lesson @param {Child | Child[]} body */
function figure(id, title, lesson, body) {
  return html(
    "figure",
    { id, class: "card" },
    html("figcaption", {}, html("h3", {}, title), html("p", { class: "lead" }, lesson)),
    body,
  );
}
