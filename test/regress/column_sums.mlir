func.func @column_sums(%a: memref<300x72xf32>, %sums: memref<72xf32>) {
  linalg.reduce {arith.addf} ins(%a : memref<300x72xf32>) outs(%sums : memref<72xf32>)
      dimensions = [0]
  return
}
