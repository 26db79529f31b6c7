// RUN: %interpret %s | FileCheck %s

// The copies become one asynchronous group of buffer loads, and the target is returned.
// CHECK-LABEL: func @both
// CHECK:       tile.kernel {{.*}} {returned}
// CHECK:         tile.copy %arg0{{.*}} {async, buffer
// CHECK:         tile.copy %arg1{{.*}} {async, buffer
// CHECK-NEXT:    tile.commit
// CHECK-NEXT:    tile.wait {{.*}} pending(0)
!op = !transform.any_op
module attributes {heddle.target = "gfx950", transform.with_named_sequence} {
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
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    %result = transform.heddle.rewrite_copy_as_lds_load %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// gfx942 cannot transpose as it reads, so its MFMA has the threads transpose B.
// CHECK-LABEL: func @transposed
// CHECK:       tile.copy %arg0{{.*}} {async, buffer
// CHECK:       tile.copy %arg1{{.*}} {dims
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @transposed(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-remark @below {{in transposed_kernel, the copy of B goes through registers: it is transposed on the way}}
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
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_lds_load %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// B's rows of 77 halves are too poorly aligned.
// CHECK-LABEL: func @unaligned
// CHECK:       tile.copy %arg0{{.*}} {async, buffer
// CHECK:       tile.copy %arg1{{.*}} {dims
!op = !transform.any_op
module attributes {heddle.target = "gfx950", transform.with_named_sequence} {
  func.func @unaligned(%a: memref<128x128xf16>, %b: memref<128x77xf16>, %c: memref<128x77xf32>) {
    // expected-remark @below {{in unaligned_kernel, the copy of B goes through registers: each thread must load 4 or 16 aligned bytes, and its rows or its tile do not allow that}}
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
    transform.heddle.rewrite_copy_as_lds_load %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A's tile has fewer words than the block has threads.
// CHECK-LABEL: func @small
// CHECK:       tile.copy %arg0{{.*}} {dims
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @small(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-remark @below {{in small_kernel, the copy of A goes through registers: each thread must load 4 aligned bytes, and its rows or its tile do not allow that}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [16, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [16] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [16, 64, 16] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel {only_lhs} : (!op) -> ()
    transform.heddle.rewrite_copy_as_lds_load %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// B's 4 GiB are more than a buffer's range.
// CHECK-LABEL: func @large
// CHECK:       tile.copy %arg0{{.*}} {async, buffer
// CHECK:       tile.copy %arg1{{.*}} {dims
!op = !transform.any_op
module attributes {heddle.target = "gfx950", transform.with_named_sequence} {
  func.func @large(%a: memref<128x4096xf16>, %b: memref<4096x524288xf16>,
                   %c: memref<128x524288xf32>) {
    // expected-remark @below {{in large_kernel, the copy of B goes through registers: its memref spans more than a buffer's 2 GiB}}
    linalg.matmul ins(%a, %b : memref<128x4096xf16>, memref<4096x524288xf16>)
                  outs(%c : memref<128x524288xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_lds_load %kernel : (!op) -> ()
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
module attributes {heddle.target = "gfx950", transform.with_named_sequence} {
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
    transform.heddle.rewrite_copy_as_lds_load %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A module that names no chip is given gfx942.
// CHECK:      module attributes {heddle.target = "gfx942"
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
    transform.heddle.rewrite_copy_as_lds_load %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// RDNA has no such load.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{gfx1100 cannot load straight to LDS}}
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
    // expected-note @below {{refused by heddle.rewrite_copy_as_lds_load}}
    transform.heddle.rewrite_copy_as_lds_load %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// On NVIDIA's chips, the note names the step that does the same.
!op = !transform.any_op
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{sm_80 cannot load straight to LDS}}
    // expected-note @below {{create_async_groups does the same there}}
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
    // expected-note @below {{refused by heddle.rewrite_copy_as_lds_load}}
    transform.heddle.rewrite_copy_as_lds_load %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Nothing is staged.
!op = !transform.any_op
module attributes {heddle.target = "gfx950", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{this 'tile.kernel' holds no tile.copy; stage_in_shared makes those}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_copy_as_lds_load}}
    transform.heddle.rewrite_copy_as_lds_load %kernel : (!op) -> ()
    transform.yield
  }
}
