purpose: Attention in one kernel on Hopper, with wgmma and TMA.
priority: 20
kinds: [attention]
targets: [sm_90a]
# wgmma reads the keys and the values as they are stored, and a warpgroup takes
# 64 queries. A wider head would not leave a thread enough registers.
least: {m: 65}
most: {n: 128, k: 128, computed: 0}
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
  # The payload multiplies the values by weights of f32.
  - {inputs: [f16, wide_weights], accumulator: f32, needs: narrow_weights}
  - {inputs: [bf16, wide_weights], accumulator: f32, needs: narrow_weights}
tuning:
  unit: warpgroup
  copies: producer
