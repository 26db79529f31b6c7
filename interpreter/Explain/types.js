// The report, as `heddle explain --json` prints it.

/**
 * @typedef {[number, number]} Pair A row and a column.
 *
 * @typedef {object} Explanation
 * @property {string} payload
 * @property {string} chip
 * @property {?string} failure The refusal that ended the schedule early.
 * @property {string[]} notes
 * @property {{name: string, value: string}[]} knobs
 * @property {{name: string, text: string}[]} files The schedule, then its libraries.
 * @property {Record<string, {summary: string, description: string}>} docs
 * @property {Step[]} steps The first is the payload.
 * @property {Kernel[]} kernels
 * @property {Estimate | null} estimate
 * @property {Picture[]} pictures
 *
 * @typedef {{file: number, line: number}} Place
 *
 * @typedef {object} Step
 * @property {string} name
 * @property {Place[]} places The op, then the includes that led to it.
 * @property {string} diff
 * @property {number} diff_lines_omitted
 * @property {string[]} remarks
 * @property {"ok" | "wrong" | "unchecked"} result
 * @property {string[]} findings
 * @property {?number} max_error
 * @property {?Counts} counts Null while nothing is launched.
 *
 * @typedef {object} Counts
 * @property {number} blocks_run
 * @property {number} blocks_total
 * @property {number} global_read_bytes
 * @property {number} global_written_bytes
 * @property {number} shared_read_bytes
 * @property {number} shared_written_bytes
 * @property {Record<string, number>} global_widths Accesses, by the bytes that a thread moves.
 * @property {Record<string, number>} shared_widths
 * @property {number} bank_conflicts
 * @property {number} barriers
 * @property {number} matrix_instructions
 * @property {Record<string, number>} instructions
 *
 * @typedef {object} Kernel
 * @property {string} name
 * @property {number} threads
 * @property {number} registers
 * @property {number} stack_bytes
 * @property {number} shared_bytes
 * @property {number} resident_blocks
 * @property {number} resident_warps
 * @property {number} most_warps
 * @property {string} limited_by
 *
 * @typedef {object} Picture
 * @property {string} kernel
 * @property {number} lanes
 * @property {number} warps
 * @property {?Tiles} tiles
 * @property {Layout[]} layouts
 * @property {Ring[]} rings
 * @property {?Pipeline} pipeline
 *
 * @typedef {object} Tiles
 * @property {[number, number, ?number]} problem
 * @property {[number, number, ?number]} tile
 * @property {Pair[]} blocks The origins of the first blocks, in launch order.
 * @property {number} blocks_total
 *
 * @typedef {object} Layout
 * @property {string} title
 * @property {Pair} shape
 * @property {?Pair} instruction
 * @property {number} copies The threads that hold each element.
 * @property {number[]} threads The first of them, row-major.
 * @property {number[]} registers
 *
 * @typedef {object} Ring
 * @property {string} label
 * @property {Pair} shape
 * @property {number} element_bytes
 * @property {number} minor_dim
 * @property {number} banks
 * @property {number[]} before Byte offsets without the swizzle, row-major.
 * @property {number[]} after
 * @property {Access[]} accesses
 *
 * @typedef {object} Access A group of lanes that is served together.
 * @property {string} title
 * @property {number} elements What each lane touches, along the minor dimension.
 * @property {{lane: number, at: Pair}[]} lanes
 * @property {number} cycles_before
 * @property {number} cycles_after
 *
 * @typedef {object} Pipeline
 * @property {number} stages
 * @property {boolean} overlapped Whether a product is awaited in the next iteration.
 * @property {Copy[]} rows
 *
 * @typedef {object} Copy
 * @property {string} label
 * @property {string} engine
 * @property {number} slots
 * @property {number} issue_lead
 * @property {number} fill_lead
 */
