purpose: Split-K matmul for small outputs, with MFMA.
targets: [gfx908, gfx90a, gfx942, gfx950]
priority: 30
least: {k: 1024}
# Up to 32 tiles of 128x128.
most: {outputs: 524288}
dynamic: false
types:
  - {inputs: [f16], accumulator: f32, most: {m: 16}, preset: {tile_m: 16}}
  - {inputs: [bf16], accumulator: f32, most: {m: 16}, preset: {tile_m: 16}}
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
  - {inputs: [i8], accumulator: i32}
  - {inputs: [f32], accumulator: f32, preset: {tile_k: 32}}
tuning:
  copies: registers
  percent: 85
