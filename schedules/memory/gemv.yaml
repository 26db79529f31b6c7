purpose: Matrix-vector products, at the speed of memory.
priority: 40
kinds: [matmul, dequantized]
most: {reuse: 0}
