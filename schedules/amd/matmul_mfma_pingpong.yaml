purpose: Matmul on AMD CDNA, with eight waves that take turns at memory and MFMA.
priority: 12
targets: [gfx90a, gfx942, gfx950]
defaults_only: true
auto_targets: [gfx942]
# Most compute units get a tile. Nothing overlaps the epilogue, so K must be long,
# and a maths function there would spill registers.
least: {m: 256, n: 256, k: 2048, outputs: 12000000, pitch_bytes: 16}
most: {functions: 0}
dynamic: false
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
tuning:
  copies: registers
  percent: 92
