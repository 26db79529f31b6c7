// What each compiled kernel needs, and how many of its warps a multiprocessor keeps.

/** @param {Kernel} kernel */
function kernelCard(kernel) {
  const { resident_blocks: blocks, resident_warps: warps, most_warps: most } = kernel;
  // Occupancy is unknown where the size of a block is.
  const known = kernel.threads > 0 && most > 0;
  return html(
    "div",
    { class: "card kernel" },
    html("h3", {}, kernel.name),
    facts("values", [
      ["Threads in a block", known ? formatNumber(kernel.threads) : "unknown"],
      ["Registers in a thread", formatNumber(kernel.registers)],
      ["Stack", formatBytes(kernel.stack_bytes)],
      ["Shared memory", formatBytes(kernel.shared_bytes)],
      ["Occupancy", known ? `${formatNumber((100 * warps) / most)}%` : "unknown"],
    ]),
    known && [
      html(
        "div",
        { class: "warps", "aria-hidden": "true" },
        range(most).map((warp) => html("span", { class: warp < warps ? "resident" : "" })),
      ),
      html(
        "p",
        {},
        `${plural(blocks, "block")} at once, with ${warps} of ${plural(most, "possible warp")}. `,
        "The limit is ",
        html("b", {}, kernel.limited_by),
        ".",
      ),
    ],
  );
}
