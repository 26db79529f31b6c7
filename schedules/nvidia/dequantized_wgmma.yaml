purpose: Matmul with quantised weights on Hopper, dequantised in registers for wgmma.
priority: 5
targets: [sm_90a]
defaults_only: true
kinds: [dequantized]
# Only the weights may be computed: the other input stays in shared memory.
least: {m: 256, n: 128, outputs: 2000000, pitch_bytes: 16}
most: {computed: 0}
dynamic: false
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
tuning:
  unit: warpgroup
  copies: producer
  percent: 80
