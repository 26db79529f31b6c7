// case: A prime number of rows, over the limit of a box, so the last box is smaller.
// expect: rewrite
func.func @main(%in: memref<257x8xf32>, %out: memref<257x8xf32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) workgroup(%s : memref<257x8xf32, #gpu.address_space<workgroup>>) {
    linalg.copy ins(%in : memref<257x8xf32>) outs(%s : memref<257x8xf32, #gpu.address_space<workgroup>>)
    linalg.copy ins(%s : memref<257x8xf32, #gpu.address_space<workgroup>>) outs(%out : memref<257x8xf32>)
    gpu.terminator
  }
  return
}
