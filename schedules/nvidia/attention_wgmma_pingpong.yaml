purpose: Persistent flash attention on Hopper, with each softmax under other products.
priority: 21
kinds: [attention]
targets: [sm_90a]
defaults_only: true
least: {m: 128, keys: 512}
most: {computed: 0}
types:
  - {inputs: [f16], accumulator: f32, most: {n: 128, k: 128}}
  - {inputs: [bf16], accumulator: f32, most: {n: 128, k: 128}}
tuning:
  unit: warpgroup
  copies: producer
  persistent: true
  fixed: [blocks, consumers]
