// case: Each iteration has its own columns of one wide buffer.
// expect: rewrite
func.func @main(%in: memref<8x32x4xf32>, %out: memref<8x32x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c31 = arith.constant 31 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) workgroup(%s : memref<32x32xf32, #gpu.address_space<workgroup>>) {
    %p = arith.subi %c31, %tx : index
    scf.for %i = %c0 to %c8 step %c1 {
      %col = arith.muli %i, %c4 : index
      %k13 = nvgpu.device_async_copy %in[%i, %tx, %c0], %s[%tx, %col], 4 : memref<8x32x4xf32> to memref<32x32xf32, #gpu.address_space<workgroup>>
      %gr13 = nvgpu.device_async_create_group %k13
      nvgpu.device_async_wait %gr13
      gpu.barrier
      %v = vector.load %s[%p, %col] : memref<32x32xf32, #gpu.address_space<workgroup>>, vector<4xf32>
      vector.store %v, %out[%i, %tx, %c0] : memref<8x32x4xf32>, vector<4xf32>
    }
    gpu.terminator
  }
  return
}
