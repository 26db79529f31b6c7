// Lesson 3's kernel by hand, and small: one block of 8x8 threads, each of which
// sums one element of C.
!in = memref<8x32xf32>
!out = memref<8x8xf32>
!tile = memref<8x8xf32, #gpu.address_space<workgroup>>

func.func @matmul(%a: !in, %b: !in, %c: !out) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%x, %y, %z) in (%sx = %c8, %sy = %c8, %sz = %c1)
             workgroup(%shared_b : !tile) {
    scf.for %k0 = %c0 to %c32 step %c8 {
      %column = arith.addi %k0, %x : index
      %loaded = memref.load %b[%y, %column] : !in
      memref.store %loaded, %shared_b[%y, %x] : !tile
      gpu.barrier
      scf.for %i = %c0 to %c8 step %c1 {
        %k = arith.addi %k0, %i : index
        %left = memref.load %a[%y, %k] : !in
        %right = memref.load %shared_b[%x, %i] : !tile
        %old = memref.load %c[%y, %x] : !out
        %new = math.fma %left, %right, %old : f32
        memref.store %new, %c[%y, %x] : !out
      }
      gpu.barrier
    }
    gpu.terminator
  }
  return
}
