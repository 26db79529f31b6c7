purpose: Matmul of few rows on Hopper, with narrow tiles and a deep ring.
priority: 31
targets: [sm_90a]
defaults_only: true
# For weights wide enough to give most multiprocessors a tile without splitting K.
least: {n: 3072, k: 1024, pitch_bytes: 16}
most: {m: 128, batch: 1, outputs: 600000, siblings: 1}
dynamic: false
types:
  - {inputs: [f16], accumulator: f32, most: {m: 64}, preset: {tile_n: 32, tile_k: 128, cluster: 1, stages: 8}}
  - {inputs: [bf16], accumulator: f32, most: {m: 64}, preset: {tile_n: 32, tile_k: 128, cluster: 1, stages: 8}}
  - {inputs: [f16], accumulator: f32, least: {m: 65}, preset: {stages: 10}}
  - {inputs: [bf16], accumulator: f32, least: {m: 65}, preset: {stages: 10}}
tuning:
  unit: warpgroup
  copies: producer
