purpose: Experimental. 2:4 sparse matmul, with sparse MFMA.
priority: 10
kinds: [sparse]
targets: [gfx942, gfx950]
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
tuning:
  copies: registers
  percent: 85
