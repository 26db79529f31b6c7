// RUN: %interpret %s | FileCheck %s

// See also rewrite_matmul_as_wmma-refusals.mlir and rewrite_matmul_as_wmma-hand-written.mlir.

// RDNA 3 takes its own form of the instruction, and the product is returned.
// CHECK-LABEL: func @rdna3
// CHECK:       tile.mma "wmma3.m16n16k16.f16.f16.f32{{.*}}" {{.*}} warps [2, 2] {returned}
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @rdna3(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    %result = transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// RDNA 4 has another form, and adds fp8.
// CHECK-LABEL: func @bf16
// CHECK:       tile.mma "wmma4.m16n16k16{{(x.)?}}.bf16.bf16.f32
// CHECK-LABEL: func @unsigned
// CHECK:       tile.mma "wmma4.m16n16k16{{(x.)?}}.u8.u8.s32
// CHECK-LABEL: func @fp8
// CHECK:       tile.mma "wmma4.m16n16k16{{(x.)?}}.e5m2.e5m2.f32
!op = !transform.any_op
module attributes {heddle.target = "gfx1201", transform.with_named_sequence} {
  func.func @bf16(%a: memref<64x64xbf16>, %b: memref<64x64xbf16>, %c: memref<64x64xf32>) {
    linalg.matmul ins(%a, %b : memref<64x64xbf16>, memref<64x64xbf16>) outs(%c : memref<64x64xf32>)
    return
  }
  func.func @unsigned(%a: memref<64x64xi8>, %b: memref<64x64xi8>, %c: memref<64x64xi32>) {
    linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
                  ins(%a, %b : memref<64x64xi8>, memref<64x64xi8>)
                  outs(%c : memref<64x64xi32>)
    return
  }
  func.func @fp8(%a: memref<64x64xf8E5M2>, %b: memref<64x64xf8E5M2>, %c: memref<64x64xf32>) {
    linalg.matmul ins(%a, %b : memref<64x64xf8E5M2>, memref<64x64xf8E5M2>)
                  outs(%c : memref<64x64xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// warps changes the kernel's number, and B's ring is turned to make K contiguous.
// CHECK-LABEL: func @warps
// CHECK:       tile.kernel {{.*}} warps(8)
// CHECK:         tile.ring "B" {minor_dim = 0
// CHECK:         tile.mma {{.*}} warps [2, 4]
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @warps(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.heddle.rewrite_matmul_as_wmma %kernel warps = 8 : (!op) -> ()
    transform.yield
  }
}

// -----

// A module that names no chip is given gfx1100.
// CHECK:      module attributes {heddle.target = "gfx1100"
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
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}
