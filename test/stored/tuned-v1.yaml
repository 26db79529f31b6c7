# For `heddle apply --tuned`. The knobs may be edited.
format: heddle-tuned
version: 1
entries:
  - target: sm_80
    kind: matmul
    types: {lhs: f16, rhs: f16, accumulator: f32}
    shape: {m: 4096, n: 4096, k: 4096}
    k_major: false
    schedule: matmul_mma_sync
    knobs:
      stages: 3
      tf32: false
      tile_k: 64
      tile_m: 128
      tile_n: 256
      warps: 8
    found:
      blocks: 512
      bound: math
      estimated_us: 675.74
      registers: 214
      stack_bytes: 0
      waves: 5
  - target: sm_90a
    kind: matmul
    types: {lhs: f16, rhs: f16, accumulator: f32}
    shape: {m: 4096, n: 4096, k: 4096}
    k_major: false
    schedule: matmul_wgmma_persistent
    knobs:
      blocks: 0
      cluster: 8
      stages: 16
      tf32: false
      tile_k: 16
      tile_m: 128
      tile_n: 256
      warps: 8
    found:
      blocks: 512
      bound: math
      estimated_us: 208.74
      registers: 168
      stack_bytes: 0
      waves: 4
  - target: gfx942
    kind: matmul
    types: {lhs: f16, rhs: f16, accumulator: f32}
    shape: {m: 4096, n: 4096, k: 4096}
    k_major: false
    schedule: matmul_mfma
    knobs:
      mfma_size: 16
      stages: 2
      tf32: false
      tile_k: 64
      tile_m: 256
      tile_n: 256
      warps: 4
    found:
      blocks: 256
      bound: math
      estimated_us: 178.34
      registers: 474
      stack_bytes: 0
      waves: 1
