// case: A table that the copies are indexed by is fetched before the loop and awaited only inside it, so the prologue must wait for it too.
// expect: rewrite
func.func @main(%in: memref<8x32x4xf32>, %out: memref<8x32x4xf32>, %t: memref<32xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %c31 = arith.constant 31 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) workgroup(%s : memref<3x32x4xf32, #gpu.address_space<workgroup>>, %tab : memref<32xi32, #gpu.address_space<workgroup>>) {
    %p = arith.subi %c31, %tx : index
    %q = nvgpu.device_async_copy %t[%tx], %tab[%tx], 1 : memref<32xi32> to memref<32xi32, #gpu.address_space<workgroup>>
    %qg = nvgpu.device_async_create_group %q
    scf.for %i = %c0 to %c8 step %c1 {
      nvgpu.device_async_wait %qg
      gpu.barrier
      %r = memref.load %tab[%i] : memref<32xi32, #gpu.address_space<workgroup>>
      %ri = arith.index_castui %r : i32 to index
      %row = arith.andi %ri, %c7 : index
      %sl = arith.remui %i, %c3 : index
      %k21 = nvgpu.device_async_copy %in[%row, %tx, %c0], %s[%sl, %tx, %c0], 4 : memref<8x32x4xf32> to memref<3x32x4xf32, #gpu.address_space<workgroup>>
      %gr21 = nvgpu.device_async_create_group %k21
      nvgpu.device_async_wait %gr21
      gpu.barrier
      %v = vector.load %s[%sl, %p, %c0] : memref<3x32x4xf32, #gpu.address_space<workgroup>>, vector<4xf32>
      vector.store %v, %out[%i, %tx, %c0] : memref<8x32x4xf32>, vector<4xf32>
    }
    gpu.terminator
  }
  return
}
