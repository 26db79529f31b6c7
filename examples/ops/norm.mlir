// out = x / sum(x), for each of 64 rows.
func.func @normalize(%x: memref<64x512xf32>, %out: memref<64x512xf32>) {
  %zero = arith.constant 0.0 : f32
  %sums = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<64xf32>)
  linalg.reduce {arith.addf} ins(%x : memref<64x512xf32>) outs(%sums : memref<64xf32>)
                dimensions = [1]
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
                                   affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%x, %sums : memref<64x512xf32>, memref<64xf32>) outs(%out : memref<64x512xf32>) {
  ^bb0(%element: f32, %sum: f32, %old: f32):
    %share = arith.divf %element, %sum : f32
    linalg.yield %share : f32
  }
  memref.dealloc %sums : memref<64xf32>
  return
}
