purpose: Matmul as a call to cuBLAS or rocBLAS, made by the launcher.
# Below matmul_plain, so `auto` never picks it: it needs the library at run time.
priority: -1
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
  - {inputs: [f32], accumulator: f32}
  - {inputs: [f64], accumulator: f64}
