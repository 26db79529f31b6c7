// case: Each warp finds its own tile by dividing its global thread number by 32.
// expect: rewrite
func.func @main(%a: memref<64x16xf16>, %b: memref<16x8xf16>, %c: memref<64x8xf32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c64, %ny = %c1, %nz = %c1) {
    %l = arith.muli %bx, %nx : index
    %t = arith.addi %l, %tx : index
    %w = arith.divui %t, %c32 : index
    %o = arith.muli %w, %c16 : index
    %x = memref.subview %a[%o, 0] [16, 16] [1, 1] : memref<64x16xf16> to memref<16x16xf16, strided<[16, 1], offset: ?>>
    %z = memref.subview %c[%o, 0] [16, 8] [1, 1] : memref<64x8xf32> to memref<16x8xf32, strided<[8, 1], offset: ?>>
    linalg.matmul ins(%x, %b : memref<16x16xf16, strided<[16, 1], offset: ?>>, memref<16x8xf16>) outs(%z : memref<16x8xf32, strided<[8, 1], offset: ?>>)
    gpu.terminator
  }
  return
}
