purpose: Convolution as an implicit matmul on Hopper, with wgmma.
priority: 20
kinds: [convolution]
targets: [sm_90a]
least: {pitch_bytes: 16}
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
  - {inputs: [f16], accumulator: f16}
