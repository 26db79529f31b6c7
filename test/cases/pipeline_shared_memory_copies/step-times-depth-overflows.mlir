// case: An i32 counter's step is so large that two of them overflow, which must not make a later tile seem to exist.
// expect: rewrite
func.func @main(%in: memref<8x32x4xf32>, %out: memref<8x32x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c31 = arith.constant 31 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) workgroup(%s : memref<32x4xf32, #gpu.address_space<workgroup>>) {
    %p = arith.subi %c31, %tx : index
    %z = arith.constant 0 : i32
    %n = arith.constant 8 : i32
    %big = arith.constant 2147483647 : i32
    scf.for %j = %z to %n step %big : i32 {
      %i = arith.index_cast %j : i32 to index
      %k14 = nvgpu.device_async_copy %in[%i, %tx, %c0], %s[%tx, %c0], 4 : memref<8x32x4xf32> to memref<32x4xf32, #gpu.address_space<workgroup>>
      %gr14 = nvgpu.device_async_create_group %k14
      nvgpu.device_async_wait %gr14
      gpu.barrier
      %v = vector.load %s[%p, %c0] : memref<32x4xf32, #gpu.address_space<workgroup>>, vector<4xf32>
      vector.store %v, %out[%i, %tx, %c0] : memref<8x32x4xf32>, vector<4xf32>
      gpu.barrier
    }
    gpu.terminator
  }
  return
}
