// RUN: %interpret %s | FileCheck %s

// See also rewrite_copy_as_tma-refusals.mlir and rewrite_copy_as_tma-hand-written.mlir.

// The copies get their tensors' extents and change hands together; the target is returned.
// CHECK-LABEL: func @ragged
// CHECK:       tile.kernel {{.*}} {returned}
// CHECK:         %[[A:.*]] = tile.ring "A" {minor_dim = 1 : i64, panel = 32
// CHECK:         %[[B:.*]] = tile.ring "B" {minor_dim = 1 : i64, panel = 64
// CHECK:         tile.acquire %[[A]], %[[B]][%[[SLOT:.*]]] :
// CHECK:         tile.copy %arg0{{.*}} tma[%c136{{.*}}, %c104{{.*}}] to %[[A]]{{.*}} l2_promotion = 128
// CHECK:         tile.copy %arg1{{.*}} tma[%c104{{.*}}, %c72{{.*}}] to %[[B]]{{.*}} l2_promotion = 128
// CHECK-NEXT:    tile.wait %[[A]], %[[B]][%[[SLOT]]] :
// CHECK:         tile.release %[[A]], %[[B]][%[[SLOT]]] :
// CHECK-NOT:     tma[
// CHECK:       return
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @ragged(%a: memref<136x104xf16>, %b: memref<104x72xf16>, %c: memref<136x72xf32>) {
    linalg.matmul ins(%a, %b : memref<136x104xf16>, memref<104x72xf16>)
                  outs(%c : memref<136x72xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    %result = transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// swizzle limits the width of a panel, and l2_promotion goes to each copy.
// CHECK-LABEL:   func @options
// CHECK-COUNT-2: tile.ring {{.*}} panel = 16
// CHECK-COUNT-2: tile.copy {{.*}} l2_promotion = 256
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @options(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.heddle.rewrite_copy_as_tma %kernel swizzle = 32 l2_promotion = 256 : (!op) -> ()
    transform.yield
  }
}

// -----

// Without a swizzle, a panel is 16 bytes wide.
// CHECK-LABEL:   func @no_swizzle
// CHECK-COUNT-2: tile.ring {{.*}} panel = 8
// CHECK-NOT:     l2_promotion
// CHECK:         return
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @no_swizzle(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.heddle.rewrite_copy_as_tma %kernel swizzle = 0 l2_promotion = 0 : (!op) -> ()
    transform.yield
  }
}

// -----

// A store is taken if it is itself a target.
// CHECK-LABEL: func @store
// CHECK:       tile.store {{.*}} tma[
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @store(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    %store = transform.structured.match ops{["tile.store"]} in %root : (!op) -> !op
    transform.heddle.rewrite_copy_as_tma %store : (!op) -> ()
    transform.yield
  }
}

// -----

// With failures(suppress), a copy that TMA cannot make is left for cp.async.
// CHECK-LABEL: func @suppressed
// CHECK:       tile.copy %arg0[{{[^]]*}}] bounds[{{[^]]*}}] to {{.*}}async
// CHECK:       tile.copy %arg1{{.*}} tma[
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @suppressed(%a: memref<128x104xf16, strided<[108, 1]>>, %b: memref<104x128xf16>,
                        %c: memref<128x128xf32>) {
    // expected-remark @below {{in suppressed_kernel, TMA cannot copy A: its tiles' rows are known to be aligned to only 8 bytes, and TMA needs 16}}
    linalg.matmul ins(%a, %b : memref<128x104xf16, strided<[108, 1]>>, memref<104x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma failures(suppress) %kernel : (!op) -> ()
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Only the pitch must be aligned, since a load may end anywhere.
// CHECK-LABEL: func @odd_length
// CHECK:       tile.copy %arg0{{.*}} tma[%c128{{.*}}, %c99
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @odd_length(%a: memref<128x99xf16, strided<[112, 1], offset: 64>>,
                        %b: memref<99x128xf16>,
                        %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x99xf16, strided<[112, 1], offset: 64>>,
                               memref<99x128xf16>)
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
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    transform.yield
  }
}
