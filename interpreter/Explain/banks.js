// The picture of shared memory's banks, without the swizzle and with it.

const BANK_BYTES = 4;
/** The widest access, and so the piece of a row that gets one tint. */
const PIECE_BYTES = 16;

/** @param {Picture} picture */
function banksFigure({ rings }) {
  /** @param {Ring} ring */
  const view = (ring) =>
    ring.accesses.length
      ? chooser(
          "Access",
          ring.accesses,
          (access) => access.title,
          (access) => drawBanks(ring, access),
        )
      : drawBanks(ring, null);
  return figure(
    "banks",
    "Shared memory's banks, before and after swizzling",
    "Each column is a bank, which serves one 4-byte word a cycle, so lanes that want different " +
      "words of one bank must queue. A swizzle shuffles the pieces of each row, to spread lanes " +
      "that are served together over all the banks.",
    rings.length
      ? chooser("Tile", rings, (ring) => ring.label || ring.shape.join(" × "), view)
      : absent("This kernel has no tile laid out in shared memory."),
  );
}

/** A tile as it lies in memory, and the words of it that an access touches. */
class Placement {
  /** @param {Ring} ring @param {number[]} offsets @param {?Access} access */
  constructor(ring, offsets, access) {
    this.ring = ring;
    /** @type {Map<number, number[]>} The elements in each word. */
    this.elements = new Map();
    /** @type {Map<number, number[]>} The lanes that touch each word. */
    this.lanes = new Map();

    /** @param {Map<number, number[]>} map @param {number} element @param {number} value */
    const record = (map, element, value) => {
      const end = (offsets[element] + ring.element_bytes) / BANK_BYTES;
      for (let word = Math.floor(offsets[element] / BANK_BYTES); word < end; ++word) {
        const values = map.get(word) ?? [];
        if (!values.includes(value)) map.set(word, [...values, value]);
      }
    };
    offsets.forEach((_, element) => record(this.elements, element, element));
    const stride = ring.minor_dim === 1 ? 1 : ring.shape[1];
    for (const { lane, at } of access?.lanes ?? [])
      for (const index of range(access?.elements ?? 0))
        record(this.lanes, at[0] * ring.shape[1] + at[1] + index * stride, lane);
  }

  /** @param {number} element @returns {Pair} */
  position(element) {
    return [Math.floor(element / this.ring.shape[1]), element % this.ring.shape[1]];
  }

  /**
   * How a word is drawn. Neighbours with one `key` are drawn as one.
   * @param {number} word
   */
  look(word) {
    const [lanes, elements] = [this.lanes.get(word), this.elements.get(word)];
    if (lanes)
      return { key: `lane ${lanes}`, kind: "held", names: [`lane ${lanes[0]}`, `${lanes[0]}`] };
    if (!elements) return { key: "", kind: "blank", names: [] };
    const { minor_dim: minor, element_bytes: bytes } = this.ring;
    const at = this.position(elements[0]);
    const piece = Math.floor((at[minor] * bytes) / PIECE_BYTES);
    return {
      key: `${at[1 - minor]} ${piece}`,
      kind: `tint${piece % TINTS}`,
      names: [at.join(",")],
    };
  }

  /** @param {number} word */
  describe(word) {
    const at = (this.elements.get(word) ?? []).map((element) => this.position(element));
    /** @param {number} dim */
    const along = (dim) => formatSpan(at[0][dim], at[at.length - 1][dim]);
    return at.length ? `[${along(0)}, ${along(1)}]` : "none";
  }

  /** The words that each bank has to serve. */
  queues() {
    const queues = range(this.ring.banks).map(() => 0);
    for (const word of this.lanes.keys()) ++queues[word % this.ring.banks];
    return queues;
  }
}

/**
 * The lines of memory to draw: those that the access touches, and then their neighbours.
 * @param {Placement[]} placements @param {number} banks
 */
function chooseLines(placements, banks) {
  const lines = new Set(
    placements.flatMap(({ lanes }) => [...lanes.keys()].map((word) => Math.floor(word / banks))),
  );
  const wanted = lines.size ? 8 : 16;
  const end = Math.max(...placements.map(({ elements }) => elements.size)) / banks;
  for (let line = lines.size ? Math.min(...lines) : 0; line < end && lines.size < wanted; ++line)
    lines.add(line);
  return [...lines].sort((a, b) => a - b);
}

/** @param {Placement} placement @param {Grid} grid @param {number[]} lines */
function drawWords(placement, grid, lines) {
  return lines.flatMap((line, row) => {
    const looks = range(grid.columns).map((bank) => placement.look(line * grid.columns + bank));
    /** @type {Child[]} */
    const shapes = [
      textAt(grid.x - 6, grid.box(row + 0.5).y, line * grid.columns * BANK_BYTES, "axis end"),
    ];
    for (let bank = 0, words = 0; bank < grid.columns; bank += words) {
      const { key, kind, names } = looks[bank];
      words = 1;
      while (looks[bank + words]?.key === key) ++words;
      const box = grid.box(row, bank, 1, words);
      const texts = names.map((name) => textIn(box, name, kind === "held" ? "inverse" : ""));
      shapes.push(rectangle(box, `cell ${kind}`), texts.find(Boolean) ?? null);
    }
    return shapes;
  });
}

/**
 * A bar under each bank.
 * @param {number[]} queues @param {Grid} grid @param {number} unit
 */
function drawQueues(queues, grid, unit) {
  const top = grid.bottom + 22;
  return [
    textAt(grid.x - 6, grid.bottom + 13, "queue", "axis end"),
    ...queues.flatMap((queue, bank) => {
      const { x, width } = grid.box(0, bank);
      return [
        textIn({ x, y: grid.bottom + 5, width, height: 16 }, queue || "·", queue ? "" : "axis"),
        ...range(queue).map((place) =>
          rectangle(
            { x, y: top + place * unit, width, height: unit },
            `cell ${queue > 1 ? "queued" : "served"}`,
          ),
        ),
      ];
    }),
  ];
}

/** @param {Ring} ring @param {?Access} access */
function drawBanks(ring, access) {
  const placements = [ring.before, ring.after].map(
    (offsets) => new Placement(ring, offsets, access),
  );
  const lines = chooseLines(placements, ring.banks);
  const grid = new Grid(lines.length, ring.banks, 46, 22, 15, 22);
  const longest = Math.max(1, ...placements.flatMap((placement) => placement.queues()));
  const unit = Math.min(9, 96 / longest);
  const same = ring.before.every((offset, element) => offset === ring.after[element]);
  const said = readout();

  const panes = placements.map((placement, side) => {
    const name = side
      ? same
        ? "As the schedule left it"
        : "With the swizzle"
      : "Without a swizzle";
    const element = drawing(
      `${ring.label}: ${name}`,
      grid.right + 4,
      grid.bottom + (access ? 26 + longest * unit : 4),
      textAt(grid.x - 6, 11, "bank", "axis end"),
      range(ring.banks).map(
        (bank) => bank % 4 === 0 && textAt(grid.box(0, bank + 0.5).x, 11, bank, "axis"),
      ),
      drawWords(placement, grid, lines),
      access && drawQueues(placement.queues(), grid, unit),
    );
    addCursor(element, grid, [0, 0], (row, bank) => {
      const word = lines[row] * ring.banks + bank;
      fill(
        said,
        facts("values", [
          ["Side", side ? "after" : "before"],
          ["Bank", `${bank}`],
          ["Byte", `${word * BANK_BYTES}`],
          ["Elements", placement.describe(word)],
          ["Lanes", placement.lanes.get(word)?.join(", ") ?? "none"],
        ]),
      );
    });
    const cycles = side ? access?.cycles_after : access?.cycles_before;
    return pane(
      html(
        "span",
        {},
        name,
        cycles !== undefined &&
          html("span", { class: `badge ${cycles > 1 ? "wrong" : "ok"}` }, plural(cycles, "cycle")),
      ),
      element,
    );
  });

  return [
    html("div", { class: ring.banks > 32 ? "stacked" : "panes" }, panes),
    legend({
      tint0: "a piece of the tile, named by its first row and column",
      held: access && "what a lane touches",
      queued: access && "words that queue for a bank",
      served: access && "a word served at once",
    }),
    absent(
      `Part of a ${ring.shape.join(" × ")} tile; each line starts at the byte on its left.` +
        (same ? " This tile is not swizzled, so both sides are alike." : "") +
        (access
          ? ""
          : " No lane's access is marked: units such as TMA and wgmma address it themselves."),
    ),
    said,
  ];
}
