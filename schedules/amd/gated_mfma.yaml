purpose: Both products of a gated MLP in one kernel, with MFMA.
priority: 25
targets: [gfx908, gfx90a, gfx942, gfx950]
least: {siblings: 2, m: 128, n: 128}
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
