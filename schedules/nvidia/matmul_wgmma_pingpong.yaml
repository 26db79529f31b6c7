purpose: Persistent matmul on Hopper, whose warpgroups take whole tiles in turn.
priority: 23
targets: [sm_90a]
defaults_only: true
# Its smaller tiles read more, which pays where a costly epilogue follows a short K.
least: {m: 256, n: 256, outputs: 4000000, pitch_bytes: 16, functions: 1}
most: {k: 1024}
dynamic: false
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
tuning:
  unit: warpgroup
  copies: producer
  percent: 92
  persistent: true
  fixed: [blocks, consumers]
