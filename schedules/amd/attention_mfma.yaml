purpose: Attention in one kernel, with MFMA.
priority: 10
kinds: [attention]
targets: [gfx908, gfx90a, gfx942, gfx950]
# With a head above 64, a second loop for masks would leave a SIMD only one wave.
types:
  - {inputs: [f16], accumulator: f32, most: {n: 64, k: 64}, preset: {tile_n: 64, peel: true}}
  - {inputs: [bf16], accumulator: f32, most: {n: 64, k: 64}, preset: {tile_n: 64, peel: true}}
  - {inputs: [f16], accumulator: f32, most: {n: 128, k: 128}, preset: {tile_n: 64}}
  - {inputs: [bf16], accumulator: f32, most: {n: 128, k: 128}, preset: {tile_n: 64}}
  - {inputs: [f16], accumulator: f32, preset: {tile_n: 32}}
  - {inputs: [bf16], accumulator: f32, preset: {tile_n: 32}}
  # The payload multiplies the values by weights of f32.
  - {inputs: [f16, wide_weights], accumulator: f32, most: {n: 128, k: 128},
     preset: {tile_n: 64}}
  - {inputs: [bf16, wide_weights], accumulator: f32, most: {n: 128, k: 128},
     preset: {tile_n: 64}}
  - {inputs: [f16, wide_weights], accumulator: f32, preset: {tile_n: 32}}
  - {inputs: [bf16, wide_weights], accumulator: f32, preset: {tile_n: 32}}
tuning:
  copies: registers
  percent: 85
