// RUN: %interpret %s | FileCheck %s

// See also create_async_groups-hand-written.mlir.

// The copies before a wait form one group, and the target is returned.
// CHECK-LABEL: func @one_group
// CHECK:       tile.kernel {{.*}} {returned}
// CHECK:         tile.copy %arg0{{.*}} {async, dims
// CHECK-NOT:     tile.commit
// CHECK:         tile.copy %arg1{{.*}} {async, dims
// CHECK-NEXT:    tile.commit
// CHECK-NEXT:    tile.wait {{.*}} pending(0)
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @one_group(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    %result = transform.heddle.create_async_groups %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// bypass_l1 marks each copy.
// CHECK-LABEL:   func @bypass
// CHECK-COUNT-2: tile.copy {{.*}} {async, bypass_l1
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @bypass(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.heddle.create_async_groups %kernel {bypass_l1} : (!op) -> ()
    transform.yield
  }
}

// -----

// With nothing to convert, it succeeds on any chip.
// CHECK-LABEL: func @nothing
// CHECK-NOT:   tile.commit
// CHECK:       return
!op = !transform.any_op
module attributes {heddle.target = "sm_75", transform.with_named_sequence} {
  func.func @nothing(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// B's rows of 77 halves are too poorly aligned, so only A's copy is asynchronous.
// CHECK-LABEL: func @unaligned
// CHECK:       tile.copy %arg0{{.*}} {async
// CHECK:       tile.copy %arg1{{.*}} {dims
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @unaligned(%a: memref<128x128xf16>, %b: memref<128x77xf16>, %c: memref<128x77xf32>) {
    // expected-remark @below {{in unaligned_kernel, the copy of B goes through registers: its rows are known to be aligned to only 2 bytes, and cp.async needs 4}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x77xf16>)
                  outs(%c : memref<128x77xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// wgmma has the threads transpose this B.
// CHECK-LABEL: func @transposed
// CHECK:       tile.copy %arg0{{.*}} {async
// CHECK:       tile.copy %arg1{{.*}} {dims
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @transposed(%a: memref<128x128xi8>, %b: memref<128x128xi8>, %c: memref<128x128xi32>) {
    // expected-remark @below {{in transposed_kernel, the copy of B goes through registers: it is transposed on the way}}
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
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A copy by TMA stays TMA's, with no remark.
// CHECK-LABEL: func @tma
// CHECK-NOT:   {{async|tile.commit}}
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
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A ring of several slots belongs to a loop that is pipelined already.
// CHECK-LABEL: func @pipelined
// CHECK-NOT:   {{async|tile.commit}}
// CHECK:       return
!op = !transform.any_op
!ring = memref<3x16x16xf16, 3>
module attributes {transform.with_named_sequence} {
  func.func @pipelined(%a: memref<16x16xf16>, %i: index, %n: index, %slot: i32) {
    tile.kernel "pipelined" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      tile.acquire %ring[%slot] : !ring
      // expected-remark @below {{in pipelined, the copy of A goes through registers: its loop is already pipelined}}
      tile.copy %a[%i, %i] bounds[%n, %n] to %ring[%slot]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !ring
      tile.wait %ring : !ring
      tile.release %ring[%slot] : !ring
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.create_async_groups %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A store before the wait could change what the copy reads.
// CHECK-LABEL: func @store_between
// CHECK-NOT:   {{async|tile.commit}}
// CHECK:       return
!op = !transform.any_op
!ring = memref<1x16x16xf16, 3>
module attributes {transform.with_named_sequence} {
  func.func @store_between(%a: memref<16x16xf16>, %i: index, %n: index, %slot: i32) {
    tile.kernel "store_between" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      %x = arith.constant dense<0.0> : vector<16x16xf16>
      tile.acquire %ring[%slot] : !ring
      // expected-remark @below {{in store_between, the copy of A goes through registers: a store or a loop comes between it and its wait}}
      tile.copy %a[%i, %i] bounds[%n, %n] to %ring[%slot]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !ring
      tile.store %x, %a[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, vector<16x16xf16>
      tile.wait %ring : !ring
      tile.release %ring[%slot] : !ring
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.create_async_groups %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Turing has no cp.async.
!op = !transform.any_op
module attributes {heddle.target = "sm_75", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{sm_75 has no cp.async}}
    // expected-note @below {{sm_80 and later have it}}
    // expected-note @below {{without this step, copies go through registers}}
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
    // expected-note @below {{refused by heddle.create_async_groups}}
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// On CDNA, the note names the step that does the same.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{gfx942 has no cp.async}}
    // expected-note @below {{rewrite_copy_as_lds_load does the same there}}
    // expected-note @below {{without this step, copies go through registers}}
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
    // expected-note @below {{refused by heddle.create_async_groups}}
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// On RDNA, it names the nearest one.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{gfx1100 has no cp.async}}
    // expected-note @below {{rewrite_copy_as_lds_load does the same on CDNA; here, use rewrite_copy_as_buffer_load}}
    // expected-note @below {{without this step, copies go through registers}}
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
    // expected-note @below {{refused by heddle.create_async_groups}}
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    transform.yield
  }
}
