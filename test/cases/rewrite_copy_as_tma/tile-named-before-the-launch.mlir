// case: The host names the shared tile, which cannot become an argument of the kernel.
// expect: rewrite
memref.global "private" @s : memref<32x8xf32, #gpu.address_space<workgroup>>
func.func @main(%in: memref<32x8xf32>, %out: memref<32x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c31 = arith.constant 31 : index
  %c32 = arith.constant 32 : index
  %s = memref.get_global @s : memref<32x8xf32, #gpu.address_space<workgroup>>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) {
    %p = arith.subi %c31, %tx : index
    linalg.copy ins(%in : memref<32x8xf32>) outs(%s : memref<32x8xf32, #gpu.address_space<workgroup>>)
    gpu.barrier
    %z = vector.load %s[%p, %c0] : memref<32x8xf32, #gpu.address_space<workgroup>>, vector<8xf32>
    vector.store %z, %out[%tx, %c0] : memref<32x8xf32>, vector<8xf32>
    gpu.terminator
  }
  return
}
