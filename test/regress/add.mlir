func.func @add(%a: memref<200x3xf32>, %b: memref<200x3xf32>, %c: memref<200x3xf32>) {
  linalg.add ins(%a, %b : memref<200x3xf32>, memref<200x3xf32>) outs(%c : memref<200x3xf32>)
  return
}
