purpose: Matmul with quantised weights on Hopper, dequantised in registers for wgmma.
priority: 0
targets: [sm_90a]
kinds: [dequantized]
least: {m: 256, n: 128, pitch_bytes: 16}
types:
  - {inputs: [f16, i8, u8, i4, u4, f8E4M3FN, f8E5M2], accumulator: f32}
  - {inputs: [bf16, i8, u8, i4, u4, f8E4M3FN, f8E5M2], accumulator: f32}
tuning:
  unit: warpgroup
  percent: 70
