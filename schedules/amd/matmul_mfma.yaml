purpose: Pipelined matmul on AMD CDNA, with MFMA and copies through registers.
priority: 10
targets: [gfx908, gfx90a, gfx942, gfx950]
# The presets keep tile_k at 128 bytes.
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
  - {inputs: [f32], accumulator: f32, preset: {tile_k: 32}}
  - {inputs: [f32], accumulator: f32, needs: tf32, targets: [gfx942], preset: {tile_k: 32}}
  - {inputs: [f64], accumulator: f64, targets: [gfx90a, gfx942, gfx950], preset: {tile_m: 64, tile_n: 64, tile_k: 16}}
  - {inputs: [i8], accumulator: i32, preset: {tile_k: 128}}
  - {inputs: [f8E4M3FNUZ, f8E5M2FNUZ], accumulator: f32, targets: [gfx942], preset: {tile_k: 128}}
  - {inputs: [f8E4M3FN, f8E5M2], accumulator: f32, targets: [gfx950], preset: {tile_k: 128}}
tuning:
  copies: registers
  percent: 85
  tiles: [[64, 128, 4], [128, 64, 4], [64, 64, 4], [32, 64, 4], [16, 64, 4]]
