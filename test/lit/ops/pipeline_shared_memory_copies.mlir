// RUN: %interpret %s | FileCheck %s

// See also pipeline_shared_memory_copies-refusals.mlir and pipeline_shared_memory_copies-hand-
// written.mlir.

// Two tiles are issued before the loop and one in each iteration, and the loop is returned.
// CHECK-LABEL:   func @async
// CHECK:         %[[A:.*]] = tile.ring "A" {{.*}} memref<3x64x32xf16
// CHECK:         %[[B:.*]] = tile.ring "B" {{.*}} memref<3x32x64xf16
// CHECK-COUNT-2: tile.commit
// CHECK-NOT:     tile.commit
// CHECK:         scf.for
// CHECK:           tile.wait %[[A]], %[[B]] pending(1)
// CHECK:           tile.copy %arg0{{.*}} if %{{.*}} to %[[A]]
// CHECK:           tile.copy %arg1{{.*}} if %{{.*}} to %[[B]]
// CHECK-NEXT:      tile.commit
// CHECK:           vector.contract
// CHECK:         } {returned}
// CHECK-NEXT:    tile.wait %[[A]], %[[B]] pending(0)
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @async(%a: memref<128x256xf16>, %b: memref<256x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    %result = transform.heddle.pipeline_shared_memory_copies %kernel stages = 3 : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// A copy through registers needs one slot fewer, since the newest tile waits in registers.
// CHECK-LABEL: func @registers
// CHECK:       %[[A:.*]] = tile.ring "A" {{.*}} memref<2x64x32xf16
// CHECK:       tile.copy %arg0
// CHECK:       %[[FIRST:.*]] = tile.load %arg0
// CHECK:       scf.for {{.*}} %[[HELD:arg[0-9]+]] = %[[FIRST]])
// CHECK:         tile.wait %[[A]] :
// CHECK:         tile.write %[[HELD]], %[[A]]
// CHECK:         %[[NEXT:.*]] = tile.load %arg0
// CHECK:         scf.yield {{.*}}, %[[NEXT]] :
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @registers(%a: memref<128x256xf16>, %b: memref<256x128xf16>, %c: memref<128x128xf32>) {
    // expected-remark-re @below {{stage table:{{.*}}A     registers  2      k+2           k+1}}
    linalg.matmul ins(%a, %b : memref<128x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel {only_lhs} : (!op) -> ()
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3 {print_stages} : (!op) -> ()
    transform.yield
  }
}

// -----

// TMA skips the tiles past the end, and a wgmma runs on into the next iteration.
// CHECK-LABEL:   func @tma
// CHECK-COUNT-2: tile.ring {{.*}} memref<3x
// CHECK:         scf.for
// CHECK:           tile.wait
// CHECK-NEXT:      tile.wgmma "
// CHECK-NEXT:      tile.wgmma_wait %arg
// CHECK:           scf.if
// CHECK-NEXT:        tile.release
// CHECK:           scf.if
// CHECK-NEXT:        tile.acquire
// CHECK-COUNT-2:     tile.copy {{.*}} tma[
// CHECK:         tile.wgmma_wait
// CHECK:           tile.release
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @tma(%a: memref<128x256xf16>, %b: memref<256x128xf16>, %c: memref<128x128xf32>) {
    // expected-remark-re @below {{stage table:{{.*}}A     TMA        3      k+2           k+2{{.*}}B     TMA        3      k+2           k+2{{.*}}the wgmma of k is awaited in k+1}}
    linalg.matmul ins(%a, %b : memref<128x256xf16>, memref<256x128xf16>)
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
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3 {print_stages} : (!op) -> ()
    transform.yield
  }
}

// -----

// Loads straight to LDS are counted in groups, as cp.async is.
// CHECK-LABEL: func @lds
// CHECK:       scf.for
// CHECK:         tile.wait {{.*}} pending(2)
!op = !transform.any_op
module attributes {heddle.target = "gfx950", transform.with_named_sequence} {
  func.func @lds(%a: memref<128x256xf16>, %b: memref<256x128xf16>, %c: memref<128x128xf32>) {
    // expected-remark-re @below {{stage table:{{.*}}A     LDS load   4      k+3           k+3{{.*}}B     LDS load   4      k+3           k+3}}
    linalg.matmul ins(%a, %b : memref<128x256xf16>, memref<256x128xf16>)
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
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 4 {print_stages} : (!op) -> ()
    transform.yield
  }
}

// -----

// With peel_epilogue, the last two iterations copy nothing, and the first loop is returned.
// CHECK-LABEL:   func @peeled
// CHECK:         scf.for %{{.*}} to %c192
// CHECK-COUNT-2:   tile.copy {{.*}} bounds[{{[^]]*}}] to
// CHECK:         } {returned}
// CHECK:         scf.for %{{.*}} = %c192
// CHECK-NOT:       tile.copy
// CHECK:           scf.yield
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @peeled(%a: memref<128x256xf16>, %b: memref<256x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    %result = transform.heddle.pipeline_shared_memory_copies %kernel {depth = 2, peel_epilogue}
        : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// A partial last tile is taken first, so that only the prologue bounds K.
// CHECK-LABEL: func @ragged
// CHECK:       arith.minsi
// CHECK:       scf.for
// CHECK-NOT:     arith.minsi
// CHECK:         tile.copy
// CHECK-NOT:     arith.minsi
// CHECK:         scf.yield
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @ragged(%a: memref<64x200xf16>, %b: memref<200x64xf16>, %c: memref<64x64xf32>) {
    linalg.matmul ins(%a, %b : memref<64x200xf16>, memref<200x64xf16>) outs(%c : memref<64x64xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// One stage returns the loop as it is.
// CHECK-LABEL:   func @one_stage
// CHECK-COUNT-2: tile.ring {{.*}} memref<1x
// CHECK-NOT:     tile.copy
// CHECK:         scf.for
// CHECK:         } {returned}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @one_stage(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    %result = transform.heddle.pipeline_shared_memory_copies %kernel stages = 1 : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// A copy that is in no loop is left alone.
// CHECK-LABEL: func @no_loop
// CHECK:       tile.ring {{.*}} memref<1x
!op = !transform.any_op
!ring = memref<1x16x16xf16, 3>
module attributes {transform.with_named_sequence} {
  func.func @no_loop(%a: memref<16x16xf16>, %i: index, %n: index, %slot: i32) {
    tile.kernel "no_loop" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      tile.acquire %ring[%slot] : !ring
      // expected-remark @below {{not pipelined: this copy is in no loop}}
      tile.copy %a[%i, %i] bounds[%n, %n] to %ring[%slot]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !ring
      tile.wait %ring : !ring
      tile.release %ring[%slot] : !ring
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.pipeline_shared_memory_copies %root stages = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// With failures(suppress), a refusal is a remark, and the loop is returned as it is.
// CHECK-LABEL:   func @suppressed
// CHECK-COUNT-2: tile.ring {{.*}} memref<1x
// CHECK:         } {returned}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @suppressed(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-remark @below {{not pipelined: 32 stages need 253952 bytes of shared memory; sm_80 allows 166912}}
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
    %result = transform.heddle.pipeline_shared_memory_copies failures(suppress) %kernel stages = 32
        : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// One loop mixes engines, with upstream's spelling, and handles follow what is replaced.
// CHECK-LABEL:   func @mixed
// CHECK-DAG:     %[[A:.*]] = tile.ring "A" {{.*}} memref<4x64x32xf16
// CHECK-DAG:     %[[B:.*]] = tile.ring "B" {{.*}} memref<3x32x64xf16
// CHECK-COUNT-3: tile.commit
// CHECK:         tile.wait %[[A]], %[[B]] pending(2)
// CHECK:         scf.for
// CHECK:           tile.write %{{.*}}, %[[B]]
// CHECK:           tile.copy {{.*}} to %[[A]]{{.*}}async, bypass_l1
// CHECK:           tile.load
// CHECK-NEXT:      tile.commit
// CHECK:           tile.wait %[[A]], %[[B]] pending(2)
// CHECK:           tile.mma {{.*}} {product}
// CHECK:         } {loop}
// CHECK:         tile.wait %[[A]], %[[B]] pending(0)
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @mixed(%a: memref<64x256xf16>, %b: memref<256x77xf16>, %c: memref<64x77xf32>) {
    // expected-remark @below {{in mixed_kernel, the copy of B goes through registers: its rows are known to be aligned to only 2 bytes, and cp.async needs 4}}
    // expected-remark-re @below {{stage table:{{.*}}A     cp.async   4      k+3           k+3{{.*}}B     registers  3      k+3           k+2}}
    linalg.matmul ins(%a, %b : memref<64x256xf16>, memref<256x77xf16>) outs(%c : memref<64x77xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    %product = transform.heddle.match_contraction %kernel : (!op) -> !op
    %loop = transform.get_parent_op %product : (!op) -> !op
    transform.heddle.stage_in_shared %product : (!op) -> ()
    transform.heddle.rewrite_matmul_as_mma_sync %product : (!op) -> ()
    %same = transform.heddle.create_async_groups %kernel {bypass_l1} : (!op) -> !op
    %new = transform.heddle.pipeline_shared_memory_copies failures(propagate) %loop
        {depth = 3, print_stages} : (!op) -> !op
    transform.heddle.prefetch_fragments %product : (!op) -> ()
    transform.annotate %loop "loop" : !op
    transform.annotate %product "product" : !op
    transform.yield
  }
}

// -----

// Each copy may have stages of its own.
// CHECK-LABEL: func @copies
// CHECK:       tile.ring "A" {{.*}} memref<3x32x16xf16
// CHECK:       tile.ring "B" {{.*}} memref<2x16x64xf16
func.func @copies(%a: memref<128x64xf16>, %b: memref<64x64xf16>, %c: memref<128x64xf32>) {
  linalg.matmul ins(%a, %b : memref<128x64xf16>, memref<64x64xf16>) outs(%c : memref<128x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    transform.heddle.tile_reduction %grid [16]
    %kernel = transform.heddle.to_tiles %grid
    %copies = transform.heddle.stage_in_shared %kernel
    %lhs, %rhs = transform.split_handle %copies
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.heddle.create_async_groups %kernel
    transform.heddle.pipeline_shared_memory_copies %lhs stages = 3
    transform.heddle.pipeline_shared_memory_copies %rhs stages = 2
    transform.yield
  }
}
