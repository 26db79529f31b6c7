// RUN: %interpret %s | FileCheck %s

// mma.sync leaves a thread pairs of sums, so they are exchanged for runs of 16 bytes.
// CHECK-LABEL: func @scattered
// CHECK:       %[[SUMS:.*]] = scf.for
// CHECK:       %[[ROWS:.*]] = tile.exchange %[[SUMS]] {minor_dim = 1 : i64, width = 4 : i64}
// CHECK-NEXT:  tile.store %[[ROWS]]
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @scattered(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.heddle.coalesce_stores %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The runs follow the memory: along columns here, and only as wide as they are aligned.
// CHECK-LABEL: func @columns
// CHECK:       tile.exchange %{{.*}} {minor_dim = 0 : i64, width = 2 : i64}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @columns(%a: memref<128x128xf16>, %b: memref<128x128xf16>,
                     %c: memref<128x128xf32, strided<[1, 130]>>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32, strided<[1, 130]>>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.heddle.coalesce_stores %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A second application adds nothing.
// CHECK-LABEL: func @twice
// CHECK:       tile.exchange
// CHECK-NOT:   tile.exchange
// CHECK:       return
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @twice(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.heddle.coalesce_stores %kernel : (!op) -> ()
    transform.heddle.coalesce_stores %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A tile that was loaded in whole rows, and a constant, need no exchange.
// CHECK-LABEL: func @coalesced
// CHECK-NOT:   tile.exchange
// CHECK:       return
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @coalesced(%a: memref<16x16xf16>, %i: index, %n: index) {
    tile.kernel "coalesced" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %y = tile.load %a[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, vector<16x16xf16>
      tile.store %y, %a[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, vector<16x16xf16>
      %x = arith.constant dense<0.0> : vector<16x16xf16>
      tile.store %x, %a[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, vector<16x16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.coalesce_stores %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A store by TMA is left alone.
// CHECK-LABEL: func @tma
// CHECK-NOT:   tile.exchange
// CHECK:       return
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @tma(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.heddle.overlap_epilogue %kernel : (!op) -> ()
    transform.heddle.coalesce_stores %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A tile cannot be given a layout; swizzle_shared-refusals.mlir has the other causes.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a 128x128 accumulator of f32 over 1 warps needs 512 registers per thread; sm_80 allows 255 for everything}}
    // expected-note @below {{a 64x64 tile would fit}}
    // expected-note @below {{so would 4 warps}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [128, 128] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [128, 128, 32] warps = 1 : (!op) -> !op
    // expected-note @below {{refused by heddle.coalesce_stores}}
    transform.heddle.coalesce_stores %kernel : (!op) -> ()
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
    // expected-note @below {{refused by heddle.coalesce_stores}}
    transform.heddle.coalesce_stores %root : (!op) -> ()
    transform.yield
  }
}
