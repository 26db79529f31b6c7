// case: Each iteration writes back the part of a flat array that it has copied.
// expect: rewrite
func.func @main(%g: memref<1024xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c31 = arith.constant 31 : index
  %c32 = arith.constant 32 : index
  %c128 = arith.constant 128 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) workgroup(%s : memref<3x32x4xf32, #gpu.address_space<workgroup>>) {
    %p = arith.subi %c31, %tx : index
    scf.for %i = %c0 to %c8 step %c1 {
      %a = arith.muli %i, %c128 : index
      %b = arith.muli %tx, %c4 : index
      %o = arith.addi %a, %b : index
      %sl = arith.remui %i, %c3 : index
      %k18 = nvgpu.device_async_copy %g[%o], %s[%sl, %tx, %c0], 4 : memref<1024xf32> to memref<3x32x4xf32, #gpu.address_space<workgroup>>
      %gr18 = nvgpu.device_async_create_group %k18
      nvgpu.device_async_wait %gr18
      gpu.barrier
      %v = vector.load %s[%sl, %p, %c0] : memref<3x32x4xf32, #gpu.address_space<workgroup>>, vector<4xf32>
      vector.store %v, %g[%o] : memref<1024xf32>, vector<4xf32>
    }
    gpu.terminator
  }
  return
}
