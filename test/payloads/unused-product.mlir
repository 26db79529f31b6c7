// A product is overwritten before anything reads it, so the result is zero.
func.func @f(%a: memref<32x32xf16>, %b: memref<32x32xf16>, %c: memref<32x32xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x32xf16>) outs(%c : memref<32x32xf32>)
  linalg.fill ins(%zero : f32) outs(%c : memref<32x32xf32>)
  return
}
