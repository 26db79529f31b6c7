purpose: Convolution as an implicit matmul, with MFMA.
priority: 10
kinds: [convolution]
targets: [gfx908, gfx90a, gfx942, gfx950]
# If channels are not contiguous, threads gather single elements. That takes more
# registers, so the tile is smaller.
types:
  - {inputs: [f16], accumulator: f32, most: {pitch_bytes: 2}, preset: {tile_n: 64, tile_k: 32}}
  - {inputs: [bf16], accumulator: f32, most: {pitch_bytes: 2}, preset: {tile_n: 64, tile_k: 32}}
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
  - {inputs: [f32], accumulator: f32, preset: {tile_n: 64, tile_k: 32}}
  - {inputs: [i8], accumulator: i32, preset: {tile_n: 64}}
tuning:
  copies: registers
  percent: 85
  tiles: [[64, 128, 4], [128, 64, 4], [64, 64, 4]]
