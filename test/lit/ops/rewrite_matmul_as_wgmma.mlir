// RUN: %interpret %s | FileCheck %s

// See also rewrite_matmul_as_wgmma-refusals.mlir.

// The product reads both rings itself, which get panels; it is returned and keeps its handle.
// CHECK-LABEL: func @f16
// CHECK:       %[[A:.*]] = tile.ring "A" {minor_dim = 1 : i64, panel = 32
// CHECK:       %[[B:.*]] = tile.ring "B" {minor_dim = 1 : i64, panel = 64
// CHECK-NOT:   tile.read
// CHECK:       tile.wgmma "m64k16.f16.f16.f32" %[[A]][%{{.*}}], %[[B]][%{{.*}}], %{{.*}} warpgroups [1, 1] {followed, returned}
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f16(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    %product = transform.heddle.match_contraction %kernel : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    %result = transform.heddle.rewrite_matmul_as_wgmma %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.annotate %product "followed" : !op
    transform.yield
  }
}

// -----

// Warpgroups divide the rows first, and then the columns.
// CHECK-LABEL: func @warps
// CHECK:       tile.kernel {{.*}} warps(16)
// CHECK:         tile.wgmma {{.*}} warpgroups [2, 2]
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @warps(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [128, 128] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [128, 128, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel warps = 16 : (!op) -> ()
    transform.yield
  }
}

// -----

// An lhs of 16 bits may stay in registers.
// CHECK-LABEL: func @lhs_in_registers
// CHECK:       %[[A:.*]] = tile.load %arg0
// CHECK:       tile.wgmma "{{.*}}" %[[A]], %{{.*}}[
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @lhs_in_registers(%a: memref<128x128xf16>, %b: memref<128x128xf16>,
                              %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel {only_rhs} : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Bytes must lie along K, so the ring of this B is turned.
// CHECK-LABEL: func @i8
// CHECK:       tile.ring "B" {minor_dim = 0
// CHECK:       tile.copy %arg1{{.*}} minor_dim = 1
// CHECK:       tile.wgmma "m64k32.s8.s8.s32"
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @i8(%a: memref<128x128xi8>, %b: memref<128x128xi8>, %c: memref<128x128xi32>) {
    linalg.matmul ins(%a, %b : memref<128x128xi8>, memref<128x128xi8>)
                  outs(%c : memref<128x128xi32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// tf32 lets f32 inputs be cut.
// CHECK-LABEL: func @tf32
// CHECK:       tile.wgmma "m64k8.tf32.tf32.f32"
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @tf32(%a: memref<128x128xf32>, %b: memref<128x128xf32>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf32>, memref<128x128xf32>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel tf32 = 1 : (!op) -> ()
    transform.yield
  }
}

// -----

// Sums of fp8 products are promoted by default.
// CHECK-LABEL: func @promoted
// CHECK:       tile.wgmma "m64k32.e4m3.e4m3.f32" {{.*}} {promotes}
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @promoted(%a: memref<128x128xf8E4M3FN>, %b: memref<128x128xf8E4M3FN>,
                      %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf8E4M3FN>, memref<128x128xf8E4M3FN>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// fast_sums leaves them to wgmma.
// CHECK-LABEL: func @fast_sums
// CHECK:       tile.wgmma {{.*}} warpgroups [1, 1] :
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @fast_sums(%a: memref<128x128xf8E4M3FN>, %b: memref<128x128xf8E4M3FN>,
                       %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf8E4M3FN>, memref<128x128xf8E4M3FN>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel fast_sums = 1 : (!op) -> ()
    transform.yield
  }
}

// -----

// A panel that TMA has chosen is not widened.
// CHECK-LABEL:   func @after_tma
// CHECK-COUNT-2: tile.ring {{.*}} panel = 16
// CHECK:         tile.wgmma
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @after_tma(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma %kernel swizzle = 32 : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A module that names no chip is given sm_90a.
// CHECK:      module attributes {heddle.target = "sm_90a"
// CHECK-NEXT: func @no_target
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @no_target(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel : (!op) -> ()
    transform.yield
  }
}
