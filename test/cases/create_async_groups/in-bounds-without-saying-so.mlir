// case: Transfers with no in_bounds attribute, whose indices provably stay inside.
// expect: rewrite
func.func @main(%in: memref<32x8xf32>, %out: memref<32x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c31 = arith.constant 31 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) workgroup(%s : memref<32x8xf32, #gpu.address_space<workgroup>>) {
    %p = arith.subi %c31, %tx : index
    %f0 = arith.constant 0.0 : f32
    %v = vector.transfer_read %in[%tx, %c0], %f0 : memref<32x8xf32>, vector<8xf32>
    vector.transfer_write %v, %s[%tx, %c0] : vector<8xf32>, memref<32x8xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %z = vector.load %s[%p, %c0] : memref<32x8xf32, #gpu.address_space<workgroup>>, vector<8xf32>
    vector.store %z, %out[%tx, %c0] : memref<32x8xf32>, vector<8xf32>
    gpu.terminator
  }
  return
}
