purpose: Pipelined matmul on AMD CDNA, with MFMA and loads straight to LDS.
priority: 11
targets: [gfx908, gfx90a, gfx942, gfx950]
# Before gfx950, a load straight to LDS moves only 4 bytes per lane.
auto_targets: [gfx950]
# The presets keep tile_k at 128 bytes. The first two rules are for outputs that are
# large enough to give most compute units a 256x256 tile.
types:
  - {inputs: [f16], accumulator: f32, targets: [gfx950], least: {outputs: 12000000},
     preset: {tile_m: 256, tile_n: 256, warps: 8}}
  - {inputs: [bf16], accumulator: f32, targets: [gfx950], least: {outputs: 12000000},
     preset: {tile_m: 256, tile_n: 256, warps: 8}}
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
  - {inputs: [f32], accumulator: f32, preset: {tile_k: 32}}
  - {inputs: [f32], accumulator: f32, needs: tf32, targets: [gfx942], preset: {tile_k: 32}}
  - {inputs: [f64], accumulator: f64, targets: [gfx90a, gfx942, gfx950], preset: {tile_m: 64, tile_n: 64, tile_k: 16}}
  - {inputs: [i8], accumulator: i32, preset: {tile_k: 128}}
  - {inputs: [f8E4M3FNUZ, f8E5M2FNUZ], accumulator: f32, targets: [gfx942], preset: {tile_k: 128}}
  - {inputs: [f8E4M3FN, f8E5M2], accumulator: f32, targets: [gfx950], preset: {tile_k: 128}}
tuning:
  tiles: [[64, 128, 4], [128, 64, 4], [64, 64, 4], [32, 64, 4], [16, 64, 4]]
