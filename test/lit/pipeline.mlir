// RUN: %interpret %s | FileCheck %s
// RUN: heddle verify %s

// A's rows are aligned, and B's are not, so each takes its own engine.
// CHECK-DAG:   %[[A:.*]] = tile.ring "A" {{.*}} memref<4x64x32xf16
// CHECK-DAG:   %[[B:.*]] = tile.ring "B" {{.*}} memref<3x32x64xf16
// CHECK-COUNT-3: tile.commit
// CHECK:       tile.wait %[[A]], %[[B]] pending(2)
// CHECK-COUNT-2: tile.read
// CHECK:       scf.for
// CHECK:         tile.write %{{.*}}, %[[B]]
// CHECK:         tile.copy {{.*}} to %[[A]]{{.*}}async, bypass_l1
// CHECK:         tile.load
// CHECK-NEXT:    tile.commit
// The second slice is read before the first multiplies, and the next
// iteration's first slice before the second does.
// CHECK-NEXT:    tile.read %[[A]]{{.*}} at [0, 16]
// CHECK-NEXT:    tile.read %[[B]]{{.*}} at [16, 0]
// CHECK-NEXT:    tile.mma "m16n8k16.f16.f16.f32" {{.*}} warps [2, 2]
// CHECK-COUNT-2: tile.release
// CHECK-NEXT:    tile.wait %[[A]], %[[B]] pending(2)
// CHECK-COUNT-2: tile.read {{.*}} at [0, 0]
// CHECK-NEXT:    tile.mma
// CHECK:       tile.wait %[[A]], %[[B]] pending(0)
func.func @matmul(%a: memref<64x256xf16>, %b: memref<256x77xf16>, %c: memref<64x77xf32>) {
  // expected-remark @below {{the copy of B goes through registers: its rows are known to be aligned to only 2 bytes}}
  // expected-remark-re @below {{stage table:{{.*}}A     cp.async   4      k+3           k+3{{.*}}B     registers  3      k+3           k+2}}
  // expected-remark @below {{the loop's handle survives}}
  // expected-remark @below {{the product's handle survives}}
  linalg.matmul ins(%a, %b : memref<64x256xf16>, memref<256x77xf16>) outs(%c : memref<64x77xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    %step = transform.heddle.match_contraction %kernel : (!op) -> !op
    %loop = transform.get_parent_op %step : (!op) -> !op
    transform.heddle.stage_in_shared %step : (!op) -> ()

    // Upstream's spelling of its three ops.
    transform.heddle.rewrite_matmul_as_mma_sync %step : (!op) -> ()
    %same = transform.heddle.create_async_groups %kernel {bypass_l1} : (!op) -> !op
    %new = transform.heddle.pipeline_shared_memory_copies failures(propagate) %loop {depth = 3, print_stages} : (!op) -> !op

    transform.heddle.prefetch_fragments %step : (!op) -> ()
    transform.debug.emit_remark_at %loop, "the loop's handle survives" : !op
    transform.debug.emit_remark_at %step, "the product's handle survives" : !op
    transform.yield
  }
}
