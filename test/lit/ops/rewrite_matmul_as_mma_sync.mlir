// RUN: %interpret %s | FileCheck %s

// See also rewrite_matmul_as_mma_sync-refusals.mlir, rewrite_matmul_as_mma_sync-hand-written.mlir
// and rewrite_matmul_as_mma_sync-aided.mlir.

// The product takes its operands unextended, is returned, and keeps its old handle.
// CHECK-LABEL: func @f16
// CHECK:       %[[A:.*]] = tile.load %arg0
// CHECK-NOT:   arith.extf
// CHECK:       %[[B:.*]] = tile.load %arg1
// CHECK-NEXT:  tile.mma "m16n8k16.f16.f16.f32" %[[A]], %[[B]], %{{.*}} warps [2, 2] {followed, returned}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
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
    %result = transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.annotate %product "followed" : !op
    transform.yield
  }
}

// -----

// Each type has its instruction.
// CHECK-LABEL: func @halves
// CHECK:       tile.mma "m16n8k16.f16.f16.f16"
// CHECK-LABEL: func @bf16
// CHECK:       tile.mma "m16n8k16.bf16.bf16.f32"
// CHECK-LABEL: func @signed
// CHECK:       tile.mma "m16n8k32.s8.s8.s32"
// CHECK-LABEL: func @unsigned
// CHECK:       tile.mma "m16n8k32.u8.u8.s32"
// CHECK-LABEL: func @f64
// CHECK:       tile.mma "m8n8k4.f64.f64.f64"
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @halves(%a: memref<64x64xf16>, %b: memref<64x64xf16>, %c: memref<64x64xf16>) {
    linalg.matmul ins(%a, %b : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf16>)
    return
  }
  func.func @bf16(%a: memref<64x64xbf16>, %b: memref<64x64xbf16>, %c: memref<64x64xf32>) {
    linalg.matmul ins(%a, %b : memref<64x64xbf16>, memref<64x64xbf16>) outs(%c : memref<64x64xf32>)
    return
  }
  func.func @signed(%a: memref<64x64xi8>, %b: memref<64x64xi8>, %c: memref<64x64xi32>) {
    linalg.matmul ins(%a, %b : memref<64x64xi8>, memref<64x64xi8>) outs(%c : memref<64x64xi32>)
    return
  }
  func.func @unsigned(%a: memref<64x64xi8>, %b: memref<64x64xi8>, %c: memref<64x64xi32>) {
    linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
                  ins(%a, %b : memref<64x64xi8>, memref<64x64xi8>)
                  outs(%c : memref<64x64xi32>)
    return
  }
  func.func @f64(%a: memref<64x64xf64>, %b: memref<64x64xf64>, %c: memref<64x64xf64>) {
    linalg.matmul ins(%a, %b : memref<64x64xf64>, memref<64x64xf64>) outs(%c : memref<64x64xf64>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A K tile of 8 takes the shallower instruction.
// CHECK-LABEL: func @shallow
// CHECK:       tile.mma "m16n8k8.f16.f16.f32"
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @shallow(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [8] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 8] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Turing has only that one.
// CHECK-LABEL: func @turing
// CHECK:       tile.mma "m16n8k8.f16.f16.f32"
!op = !transform.any_op
module attributes {heddle.target = "sm_75", transform.with_named_sequence} {
  func.func @turing(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.yield
  }
}

// -----

// warps changes the kernel's number, and the grid of warps follows the tile's shape.
// CHECK-LABEL: func @warps
// CHECK:       tile.kernel {{.*}} warps(8)
// CHECK:         tile.mma {{.*}} warps [4, 2]
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @warps(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [128, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [128, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel warps = 8 : (!op) -> ()
    transform.yield
  }
}

// -----

// tf32 lets f32 inputs be cut.
// CHECK-LABEL: func @tf32
// CHECK:       tile.mma "m16n8k8.tf32.tf32.f32"
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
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
    transform.heddle.rewrite_matmul_as_mma_sync %kernel tf32 = 1 : (!op) -> ()
    transform.yield
  }
}

// -----

// widen converts bytes to the other operand's f16, and fp8 to f16.
// CHECK-LABEL:   func @weights
// CHECK:         %[[B:.*]] = arith.sitofp %{{.*}} : vector<32x64xi8> to vector<32x64xf16>
// CHECK-NEXT:    tile.mma "m16n8k16.f16.f16.f32" %{{.*}}, %[[B]],
// CHECK-LABEL:   func @fp8
// CHECK-COUNT-2: arith.extf %{{.*}}xf8E4M3FN> to vector<{{.*}}xf16>
// CHECK-NEXT:    tile.mma "m16n8k16.f16.f16.f32"
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @weights(%a: memref<128x128xf16>, %b: memref<128x128xi8>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xi8>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  func.func @fp8(%a: memref<128x128xf8E4M3FN>, %b: memref<128x128xf8E4M3FN>,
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
    transform.heddle.rewrite_matmul_as_mma_sync %kernel {widen} : (!op) -> ()
    transform.yield
  }
}

// -----

// widen leaves i4 as it is on a chip that multiplies it.
// CHECK-LABEL: func @nibbles
// CHECK:       tile.mma "m16n8k64.s4.s4.s32"
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @nibbles(%a: memref<128x128xi4>, %b: memref<128x128xi4>, %c: memref<128x128xi32>) {
    linalg.matmul ins(%a, %b : memref<128x128xi4>, memref<128x128xi4>)
                  outs(%c : memref<128x128xi32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [64] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 64] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel {widen} : (!op) -> ()
    transform.yield
  }
}

// -----

// On a later chip, it extends i4 to i8.
// CHECK-LABEL: func @extended
// CHECK:       tile.mma "m16n8k32.s8.s8.s32"
!op = !transform.any_op
module attributes {heddle.target = "sm_90", transform.with_named_sequence} {
  func.func @extended(%a: memref<128x128xi4>, %b: memref<128x128xi4>, %c: memref<128x128xi32>) {
    linalg.matmul ins(%a, %b : memref<128x128xi4>, memref<128x128xi4>)
                  outs(%c : memref<128x128xi32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [64] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 64] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel {widen} : (!op) -> ()
    transform.yield
  }
}

// -----

// In a kernel that reduces rows, each warp keeps whole rows of both products.
// CHECK-LABEL:   func @attention
// CHECK-COUNT-2: tile.mma {{.*}} warps [4, 1]
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @attention(%q: memref<128x32xf16>, %k: memref<32x256xf16>, %v: memref<256x32xf16>,
                       %out: memref<128x32xf32>) {
    %zero = arith.constant 0.0 : f32
    %scores = memref.alloc() : memref<128x256xf32>
    %weights = memref.alloc() : memref<128x256xf32>
    linalg.fill ins(%zero : f32) outs(%scores : memref<128x256xf32>)
    linalg.matmul ins(%q, %k : memref<128x32xf16>, memref<32x256xf16>)
                  outs(%scores : memref<128x256xf32>)
    linalg.softmax dimension(1) ins(%scores : memref<128x256xf32>)
                                outs(%weights : memref<128x256xf32>)
    %halves = memref.alloc() : memref<128x256xf16>
    linalg.copy ins(%weights : memref<128x256xf32>) outs(%halves : memref<128x256xf16>)
    linalg.matmul ins(%halves, %v : memref<128x256xf16>, memref<256x32xf16>)
                  outs(%out : memref<128x32xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %kernel = transform.heddle.attention_to_tiles %root [64, 32] warps = 4 : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The author chooses the warps' arrangement and the instruction.
// CHECK-LABEL: func @chosen
// CHECK:       tile.mma "m16n8k8.f16.f16.f32" {{.*}} warps [2, 2]
func.func @chosen(%a: memref<32x64xf16>, %b: memref<64x64xf16>, %c: memref<32x64xf32>) {
  linalg.matmul ins(%a, %b : memref<32x64xf16>, memref<64x64xf16>) outs(%c : memref<32x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    %kernel = transform.heddle.to_tiles %grid
    transform.heddle.rewrite_matmul_as_mma_sync %kernel warps_m = 2 instruction_k = 8
    transform.yield
  }
}
