purpose: Experimental. Block-scaled fp8 matmul, with scaled MFMA.
priority: 10
kinds: [scaled]
targets: [gfx950]
types:
  - {inputs: [f8E4M3FN, f8E5M2], accumulator: f32}
tuning:
  copies: registers
  percent: 85
