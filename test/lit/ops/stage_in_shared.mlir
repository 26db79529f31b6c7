// RUN: %interpret %s | FileCheck %s

// Each operand gets a ring of one slot, one wait serves both, and the copies are returned.
// CHECK-LABEL: func @both
// CHECK:       %[[A:.*]] = tile.ring "A" {{.*}} memref<1x64x32xf16
// CHECK:       %[[B:.*]] = tile.ring "B" {{.*}} memref<1x32x64xf16
// CHECK:       scf.for
// CHECK-NOT:     tile.load
// CHECK:         tile.acquire %[[A]]
// CHECK-NEXT:    tile.copy %arg0{{.*}} to %[[A]]{{.*}} returned
// CHECK:         tile.acquire %[[B]]
// CHECK-NEXT:    tile.copy %arg1{{.*}} to %[[B]]{{.*}} returned
// CHECK-NEXT:    tile.wait %[[A]], %[[B]] :
// CHECK-NEXT:    tile.read %[[A]]
// CHECK:         tile.read %[[B]]
// CHECK:         vector.contract
// CHECK-NEXT:    tile.release %[[A]]
// CHECK-NEXT:    tile.release %[[B]]
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @both(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    %result = transform.heddle.stage_in_shared %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// only_lhs leaves B in global memory.
// CHECK-LABEL: func @only_lhs
// CHECK:       tile.ring "A"
// CHECK-NOT:   tile.ring
// CHECK:       tile.copy %arg0
// CHECK:       tile.load %arg1
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @only_lhs(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel {only_lhs} : (!op) -> ()
    transform.yield
  }
}

// -----

// only_rhs leaves A in global memory.
// CHECK-LABEL: func @only_rhs
// CHECK-NOT:   tile.ring "A"
// CHECK:       tile.ring "B"
// CHECK:       tile.load %arg0
// CHECK:       tile.copy %arg1
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @only_rhs(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.yield
  }
}

// -----

// A ring holds its operand as memory does: this B by columns, and in bytes.
// CHECK-LABEL: func @as_stored
// CHECK:       tile.ring "A" {minor_dim = 1
// CHECK-NEXT:  %[[B:.*]] = tile.ring "B" {minor_dim = 0 {{.*}} memref<1x32x64xi8
// CHECK:       %[[BYTES:.*]] = tile.read %[[B]]
// CHECK-NEXT:  arith.sitofp %[[BYTES]]
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @as_stored(%a: memref<128x128xf16>, %b: memref<128x128xi8, strided<[1, 128]>>,
                       %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xi8, strided<[1, 128]>>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// One slot of each operand is more than the chip has.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x512xf64>, %b: memref<512x128xf64>, %c: memref<128x128xf64>) {
    // expected-error @below {{one slot needs 262144 bytes of shared memory; sm_80 allows 166912}}
    // expected-note @below {{one slot holds A (64x256xf64) and B (256x64xf64)}}
    // expected-note @below {{a K tile of 128 would fit}}
    linalg.matmul ins(%a, %b : memref<128x512xf64>, memref<512x128xf64>)
                  outs(%c : memref<128x128xf64>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [256] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 256] : (!op) -> !op
    // expected-note @below {{refused by heddle.stage_in_shared}}
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// An operand that is staged already has no load.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{B is staged in shared memory already}}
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
    // expected-note @below {{refused by heddle.stage_in_shared}}
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The two options contradict each other.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-error @below {{only_lhs and only_rhs exclude each other}}
    // expected-note @below {{refused by heddle.stage_in_shared}}
    transform.heddle.stage_in_shared %kernel {only_lhs, only_rhs} : (!op) -> ()
    transform.yield
  }
}

// -----

// A linalg op is not yet a product of tiles.
!op = !transform.any_op
// expected-error @below {{this 'builtin.module' holds no product of tiles; to_tiles makes those from linalg}}
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.stage_in_shared}}
    transform.heddle.stage_in_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The module names a chip that does not exist.
!op = !transform.any_op
module attributes {heddle.target = "sm_81", transform.with_named_sequence} {
  func.func @f(%n: index) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %x = arith.constant dense<0.0> : vector<16x16xf16>
      %y = tile.mma "m16n8k16.f16.f16.f16" %x, %x, %x warps [1, 1]
          : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{unknown target 'sm_81'; the targets are sm_75, sm_80}}
    // expected-note @below {{refused by heddle.stage_in_shared}}
    transform.heddle.stage_in_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A load is staged without any product.
// CHECK-LABEL: func @load(
// CHECK:       %[[RING:.*]] = tile.ring {{.*}} memref<1x8x256xf32
// CHECK:       scf.for
// CHECK:         tile.copy %arg0{{.*}}%[[RING]]
// CHECK:         tile.read %[[RING]]
!m = memref<8x4096xf32>
!row = memref<8xf32>
func.func @load(%x: !m, %y: !row) {
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_rows %op [8]
    transform.heddle.tile_reduction %grid [256]
    %kernel = transform.heddle.to_tiles %grid
    %loop = transform.structured.match ops{["scf.for"]} in %kernel : (!op) -> !op
    %load = transform.structured.match ops{["tile.load"]} in %loop : (!op) -> !op
    transform.heddle.stage_in_shared %load
    transform.yield
  }
}

// -----

// A load is neither an lhs nor an rhs.
!m = memref<8x4096xf32>
!row = memref<8xf32>
func.func @f(%x: !m, %y: !row) {
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_rows %op [8]
    transform.heddle.tile_reduction %grid [256]
    %kernel = transform.heddle.to_tiles %grid
    %loop = transform.structured.match ops{["scf.for"]} in %kernel : (!op) -> !op
    %load = transform.structured.match ops{["tile.load"]} in %loop : (!op) -> !op
    // expected-error @below {{only_lhs and only_rhs are for products, and these are loads}}
    // expected-note @below {{refused by heddle.stage_in_shared}}
    transform.heddle.stage_in_shared %load {only_lhs}
    transform.yield
  }
}
