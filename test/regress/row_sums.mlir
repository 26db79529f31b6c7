// A reduction that is no product.
func.func @row_sums(%a: memref<37x72xf32>, %sums: memref<37xf32>) {
  linalg.reduce {arith.addf} ins(%a : memref<37x72xf32>) outs(%sums : memref<37xf32>)
      dimensions = [1]
  return
}
