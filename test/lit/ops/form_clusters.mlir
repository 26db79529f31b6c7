// RUN: %interpret %s | FileCheck %s

// The two blocks of a stack read the same B, which is multicast, and each its own A.
// CHECK-LABEL: func @stack
// CHECK:       tile.kernel {{.*}} blocks(%{{.*}}, %c2{{.*}}) {{.*}} {clustered}
// CHECK:         tile.copy %arg0{{.*}} minor_dim = 1 : i64, width
// CHECK:         tile.copy %arg1{{.*}} multicast
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @stack(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] cluster_m = 2 : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    transform.heddle.form_clusters %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// With failures(suppress), a refusal is a remark.
// CHECK-LABEL: func @suppressed
// CHECK-NOT:   {{clustered|multicast}}
// CHECK:       return
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @suppressed(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-remark @below {{no clusters: the grid of suppressed_kernel has no second dimension of a fixed size to make clusters of}}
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
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    transform.heddle.form_clusters failures(suppress) %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// No copy is by TMA.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{f_kernel has no TMA copy to multicast}}
    // expected-note @below {{rewrite_copy_as_tma makes those}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] cluster_m = 2 : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.form_clusters}}
    transform.heddle.form_clusters %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// tile_to_blocks was given no cluster_m.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{the grid of f_kernel has no second dimension of a fixed size to make clusters of}}
    // expected-note @below {{tile_to_blocks gives it one, with cluster_m above 1 and more than one row of tiles}}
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
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.form_clusters}}
    transform.heddle.form_clusters %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// One row of tiles makes no stack.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<64x128xf16>, %b: memref<128x128xf16>, %c: memref<64x128xf32>) {
    // expected-error @below {{the grid of f_kernel has no second dimension of a fixed size to make clusters of}}
    // expected-note @below {{tile_to_blocks gives it one, with cluster_m above 1 and more than one row of tiles}}
    linalg.matmul ins(%a, %b : memref<64x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<64x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] cluster_m = 2 : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.form_clusters}}
    transform.heddle.form_clusters %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Only A is TMA's, and each block has its own.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{in f_kernel, no TMA copy is of a tile that all 2 blocks read and can share out in parts of 8 rows}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] cluster_m = 2 : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel {only_lhs} : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.form_clusters}}
    transform.heddle.form_clusters %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// B's tile has 8 rows, so two blocks cannot each fetch 8.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{in f_kernel, no TMA copy is of a tile that all 2 blocks read and can share out in parts of 8 rows}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] cluster_m = 2 : (!op) -> !op
    transform.heddle.tile_reduction %grid [8] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 8] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.form_clusters}}
    transform.heddle.form_clusters %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The stacks are taller than a cluster can be.
!op = !transform.any_op
!ring = memref<1x16x16xf16, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<16x16xf16>, %i: index, %n: index, %slot: i32) {
    %c16 = arith.constant 16 : index
    // expected-error @below {{a cluster cannot have 16 blocks; sm_90a takes up to 8}}
    tile.kernel "f" blocks(%n, %c16) warps(1) {
    ^bb0(%block: index, %rank: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      tile.acquire %ring[%slot] : !ring
      tile.copy %a[%i, %i] bounds[%n, %n] to %ring[%slot]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !ring
      tile.wait %ring : !ring
      tile.release %ring[%slot] : !ring
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    // expected-note @below {{refused by heddle.form_clusters}}
    transform.heddle.form_clusters %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The target holds no kernel.
!op = !transform.any_op
// expected-error @below {{this 'builtin.module' holds no tile.kernel; to_tiles makes those from linalg}}
module attributes {transform.with_named_sequence} {
  func.func @f() {
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.form_clusters}}
    transform.heddle.form_clusters %root : (!op) -> ()
    transform.yield
  }
}
