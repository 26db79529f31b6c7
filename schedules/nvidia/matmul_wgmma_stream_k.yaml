purpose: Persistent matmul on Hopper, whose last wave is shared along K (stream-K).
# `auto` takes it only where the cost model clearly prefers it.
priority: 1
targets: [sm_90a]
defaults_only: true
# For outputs with at least about one tile per multiprocessor of an H100.
least: {m: 256, n: 256, outputs: 4000000, pitch_bytes: 16}
dynamic: false
# The presets keep tile_k at 128 bytes.
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [f16], accumulator: f16}
  - {inputs: [bf16], accumulator: f32}
  - {inputs: [f32], accumulator: f32, needs: tf32, k_major: true, preset: {tile_k: 32}}
  - {inputs: [i8, u8], accumulator: i32, k_major: true, preset: {tile_k: 128}}
  - {inputs: [f8E4M3FN, f8E5M2], accumulator: f32, k_major: true, preset: {tile_k: 128}}
  - {inputs: [f8E4M3FN, f8E5M2], accumulator: f16, k_major: true, preset: {tile_k: 128}}
tuning:
  unit: warpgroup
  copies: producer
  percent: 92
  persistent: true
  stream_k: true
  fixed: [blocks]
