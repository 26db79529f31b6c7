purpose: Experimental. 2:4 sparse matmul, with mma.sp.
priority: 10
kinds: [sparse]
targets: [sm_80, sm_86, sm_89, sm_90, sm_90a, sm_120]
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [bf16], accumulator: f32}
