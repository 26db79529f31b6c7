purpose: Convolution as an implicit matmul on Hopper, with wgmma.
priority: 20
kinds: [convolution]
targets: [sm_90a]
least: {pitch_bytes: 16}
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
  - {inputs: [f16], accumulator: f16}
tuning:
  unit: warpgroup
  percent: 80
  tiles: [[64, 128, 4], [128, 64, 8], [64, 64, 4]]
