// case: Threads take turns to fill the tile, and read what a peer put there one iteration earlier.
// expect: rewrite
func.func @main(%in: memref<8x32x4xf32>, %out: memref<8x32x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) workgroup(%s : memref<32x4xf32, #gpu.address_space<workgroup>>) {
    %p = arith.xori %tx, %c1 : index
    scf.for %i = %c0 to %c8 step %c1 {
      %a = arith.addi %i, %tx : index
      %b = arith.andi %a, %c1 : index
      %on = arith.cmpi eq, %b, %c0 : index
      scf.if %on {
        %k14 = nvgpu.device_async_copy %in[%i, %tx, %c0], %s[%tx, %c0], 4 : memref<8x32x4xf32> to memref<32x4xf32, #gpu.address_space<workgroup>>
        %gr14 = nvgpu.device_async_create_group %k14
        nvgpu.device_async_wait %gr14
        %l = arith.cmpi ugt, %i, %c0 : index
        scf.if %l {
          %v = vector.load %s[%p, %c0] : memref<32x4xf32, #gpu.address_space<workgroup>>, vector<4xf32>
          vector.store %v, %out[%i, %tx, %c0] : memref<8x32x4xf32>, vector<4xf32>
        }
      }
      gpu.barrier
    }
    gpu.terminator
  }
  return
}
