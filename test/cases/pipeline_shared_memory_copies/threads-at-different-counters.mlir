// case: Each thread starts the loop at its own index and updates memory in place, so its neighbour writes what it will copy.
// expect: decline
func.func @main(%g: memref<64xf32>) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c31 = arith.constant 31 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) workgroup(%s : memref<32xf32, #gpu.address_space<workgroup>>) {
    %p = arith.subi %c31, %tx : index
    %e = arith.addi %tx, %c8 : index
    scf.for %i = %tx to %e step %c1 {
      %v = memref.load %g[%i] : memref<64xf32>
      memref.store %v, %s[%tx] : memref<32xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %w = memref.load %s[%p] : memref<32xf32, #gpu.address_space<workgroup>>
      memref.store %w, %g[%i] : memref<64xf32>
      gpu.barrier
    }
    gpu.terminator
  }
  return
}
