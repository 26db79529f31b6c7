purpose: Matmul by cuBLAS or rocBLAS, which the launcher calls.
# Below matmul_plain, so only ever by name: it needs the library at run time.
priority: -1
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
  - {inputs: [f32], accumulator: f32}
  - {inputs: [f64], accumulator: f64}
