purpose: Matmul on AMD CDNA, with eight waves that take turns at memory and MFMA.
priority: 1
targets: [gfx90a, gfx942, gfx950]
least: {outputs: 12000000, pitch_bytes: 16}
dynamic: false
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
tuning:
  copies: registers
  percent: 92
