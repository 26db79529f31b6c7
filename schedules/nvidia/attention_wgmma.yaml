purpose: Attention in one kernel on Hopper, with wgmma and TMA.
priority: 20
kinds: [attention]
targets: [sm_90a]
# A warpgroup takes 64 queries, and wgmma reads the keys and the values as stored.
least: {m: 65}
most: {computed: 0}
# A wider head would not leave a thread enough registers.
types:
  - {inputs: [f16], accumulator: f32, most: {n: 128, k: 128}}
  - {inputs: [bf16], accumulator: f32, most: {n: 128, k: 128}}
  # The payload multiplies the values by weights of f32.
  - {inputs: [f16, wide_weights], accumulator: f32, most: {n: 128, k: 128}}
  - {inputs: [bf16, wide_weights], accumulator: f32, most: {n: 128, k: 128}}
tuning:
  unit: warpgroup
  copies: producer
