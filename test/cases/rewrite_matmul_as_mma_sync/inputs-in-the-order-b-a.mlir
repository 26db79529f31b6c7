// case: A 16x8 product whose first input is the one with the 8.
// expect: rewrite
func.func @main(%a: memref<16x8xf16>, %b: memref<16x16xf16>, %c: memref<16x8xf32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) {
    linalg.generic {indexing_maps = [affine_map<(k,n,m) -> (k,n)>, affine_map<(k,n,m) -> (m,k)>, affine_map<(k,n,m) -> (m,n)>], iterator_types = ["reduction", "parallel", "parallel"]} ins(%a, %b : memref<16x8xf16>, memref<16x16xf16>) outs(%c : memref<16x8xf32>) {
      ^bb0(%x: f16, %y: f16, %z: f32):
      %x1 = arith.extf %x : f16 to f32
      %y1 = arith.extf %y : f16 to f32
      %m = arith.mulf %y1, %x1 : f32
      %s = arith.addf %m, %z : f32
      linalg.yield %s : f32
    }
    gpu.terminator
  }
  return
}
