// Two of the callee's arguments are one buffer, so the copy waits for the whole product.
func.func private @g(%a: memref<96x96xf32>, %b: memref<96x96xf32>, %c: memref<96x96xf32>, %d: memref<96x96xf32>) {
  linalg.matmul ins(%a, %b : memref<96x96xf32>, memref<96x96xf32>) outs(%c : memref<96x96xf32>)
  linalg.copy ins(%c : memref<96x96xf32>) outs(%d : memref<96x96xf32>)
  return
}
func.func @f(%a: memref<96x96xf32>, %b: memref<96x96xf32>, %c: memref<96x96xf32>) {
  call @g(%a, %b, %c, %a) : (memref<96x96xf32>, memref<96x96xf32>, memref<96x96xf32>, memref<96x96xf32>) -> ()
  return
}
