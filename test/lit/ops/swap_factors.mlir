// RUN: %interpret %s | FileCheck %s

// The tile's rows now run along N, and B is the lhs.
// CHECK-DAG: %[[LHS:.*]] = tile.load %arg1{{.*}} vector<32x32xf16>
// CHECK-DAG: %[[RHS:.*]] = tile.load %arg0{{.*}} vector<32x64xf16>
// CHECK:     vector.contract
!op = !transform.any_op
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<256x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    transform.heddle.swap_factors %matmul
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    transform.heddle.tile_reduction %grid [32]
    %kernel = transform.heddle.to_tiles %grid warps = 8
    transform.yield
  }
}
