purpose: Pipelined f16 matmul with mma.sync and copies through registers, for sm_75.
priority: 5
kinds: [matmul, convolution]
targets: [sm_75, sm_80, sm_86, sm_89, sm_90, sm_90a, sm_120]
types:
  - {inputs: [f16], accumulator: f32}
  - {inputs: [f16], accumulator: f16}
