// RUN: %interpret %s | FileCheck %s

// A tile of 128 along K loads 4 scales for each column, and repeats them.
// CHECK: %[[SCALES:.*]] = tile.load {{.*}} vector<4x64xf16>
// CHECK: tile.repeat %[[SCALES]] {{.*}}vector<128x64xf16>
#x = affine_map<(m, n, g, i) -> (m, g, i)>
#weights = affine_map<(m, n, g, i) -> (n, g, i)>
#scales = affine_map<(m, n, g, i) -> (n, g)>
#out = affine_map<(m, n, g, i) -> (m, n)>
!op = !transform.any_op
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
  func.func @groups(%x: memref<16x8x32xf16>, %weights: memref<64x8x32xi8>, %scales: memref<64x8xf16>,
                    %out: memref<16x64xf32>) {
    linalg.generic {indexing_maps = [#x, #weights, #scales, #out],
                    iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
        ins(%x, %weights, %scales : memref<16x8x32xf16>, memref<64x8x32xi8>, memref<64x8xf16>)
        outs(%out : memref<16x64xf32>) {
    ^bb0(%a: f16, %code: i8, %scale: f16, %sum: f32):
      %float = arith.sitofp %code : i8 to f16
      %b = arith.mulf %float, %scale : f16
      %lhs = arith.extf %a : f16 to f32
      %rhs = arith.extf %b : f16 to f32
      %product = arith.mulf %lhs, %rhs : f32
      %next = arith.addf %sum, %product : f32
      linalg.yield %next : f32
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %found = transform.heddle.match_contraction %root
    %matmul = transform.heddle.flatten_loops %found
    %grid = transform.heddle.tile_to_blocks %matmul [16, 64]
    transform.heddle.tile_reduction %grid [128]
    %kernel = transform.heddle.to_tiles %grid
    transform.heddle.compact_loads %kernel
    transform.yield
  }
}
