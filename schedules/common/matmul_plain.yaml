purpose: Matmul without matrix units, for any element type on any chip.
priority: 0
kinds: [matmul, convolution, dequantized]
tuning:
  unit: scalar
