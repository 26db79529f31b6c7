purpose: Warp-specialised matmul on Hopper, with a producer warp for the TMA copies.
priority: 21
targets: [sm_90a]
# For outputs with at least half as many tiles as an H100 has multiprocessors.
least: {m: 128, n: 128, outputs: 1048576, pitch_bytes: 16}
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
  tiles: [[64, 128, 4]]
