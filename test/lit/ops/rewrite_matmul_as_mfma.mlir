// RUN: %interpret %s | FileCheck %s

// See also rewrite_matmul_as_mfma-refusals.mlir, rewrite_matmul_as_mfma-hand-written.mlir and
// rewrite_matmul_as_mfma-aided.mlir.

// By default the larger shape is taken, with K packed in twos; the product is returned.
// CHECK-LABEL: func @f16
// CHECK:       tile.mma "mfma.m32n32k8x2.f16.f16.f32{{.*}}" {{.*}} warps [2, 2] {returned}
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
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
    %result = transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// size picks the shape.
// CHECK-LABEL: func @size
// CHECK:       tile.mma "mfma.m16n16k16x2.f16.f16.f32
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @size(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mfma %kernel size = 16 : (!op) -> ()
    transform.yield
  }
}

// -----

// warps changes the kernel's number; 8 cannot share this tile in 32x32 parts.
// CHECK-LABEL: func @warps
// CHECK:       tile.kernel {{.*}} warps(8)
// CHECK:         tile.mma "mfma.m16n16{{.*}} warps [2, 4]
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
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
    transform.heddle.rewrite_matmul_as_mfma %kernel warps = 8 : (!op) -> ()
    transform.yield
  }
}

// -----

// Each type has its instruction, and f32 keeps its precision.
// CHECK-LABEL: func @bf16
// CHECK:       tile.mma "mfma.{{[^.]*}}.bf16.bf16.f32
// CHECK-LABEL: func @f32
// CHECK:       tile.mma "mfma.{{[^.]*}}.f32.f32.f32
// CHECK-LABEL: func @f64
// CHECK:       tile.mma "mfma.{{[^.]*}}.f64.f64.f64
// CHECK-LABEL: func @i8
// CHECK:       tile.mma "mfma.{{[^.]*}}.s8.s8.s32
// CHECK-LABEL: func @fp8
// CHECK:       tile.mma "mfma.{{[^.]*}}.e4m3fnuz.e4m3fnuz.f32
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @bf16(%a: memref<64x64xbf16>, %b: memref<64x64xbf16>, %c: memref<64x64xf32>) {
    linalg.matmul ins(%a, %b : memref<64x64xbf16>, memref<64x64xbf16>) outs(%c : memref<64x64xf32>)
    return
  }
  func.func @f32(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
    linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
    return
  }
  func.func @f64(%a: memref<64x64xf64>, %b: memref<64x64xf64>, %c: memref<64x64xf64>) {
    linalg.matmul ins(%a, %b : memref<64x64xf64>, memref<64x64xf64>) outs(%c : memref<64x64xf64>)
    return
  }
  func.func @i8(%a: memref<64x64xi8>, %b: memref<64x64xi8>, %c: memref<64x64xi32>) {
    linalg.matmul ins(%a, %b : memref<64x64xi8>, memref<64x64xi8>) outs(%c : memref<64x64xi32>)
    return
  }
  func.func @fp8(%a: memref<64x64xf8E4M3FNUZ>, %b: memref<64x64xf8E4M3FNUZ>,
                 %c: memref<64x64xf32>) {
    linalg.matmul ins(%a, %b : memref<64x64xf8E4M3FNUZ>, memref<64x64xf8E4M3FNUZ>)
                  outs(%c : memref<64x64xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// tf32 allows xf32.
// CHECK-LABEL: func @xf32
// CHECK:       tile.mma "mfma.{{[^.]*}}.tf32.tf32.f32
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @xf32(%a: memref<128x128xf32>, %b: memref<128x128xf32>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf32>, memref<128x128xf32>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mfma %kernel tf32 = 1 : (!op) -> ()
    transform.yield
  }
}

// -----

// On a chip without xf32, tf32 changes nothing.
// CHECK-LABEL: func @no_xf32
// CHECK:       tile.mma "mfma.{{[^.]*}}.f32.f32.f32
!op = !transform.any_op
module attributes {heddle.target = "gfx90a", transform.with_named_sequence} {
  func.func @no_xf32(%a: memref<128x128xf32>, %b: memref<128x128xf32>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf32>, memref<128x128xf32>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mfma %kernel tf32 = 1 : (!op) -> ()
    transform.yield
  }
}

// -----

// widen converts bytes to the other operand's f16.
// CHECK-LABEL: func @weights
// CHECK:       arith.sitofp %{{.*}} : vector<32x64xi8> to vector<32x64xf16>
// CHECK-NEXT:  tile.mma "mfma.{{[^.]*}}.f16.f16.f32
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @weights(%a: memref<128x128xf16>, %b: memref<128x128xi8>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xi8>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mfma %kernel {widen} : (!op) -> ()
    transform.yield
  }
}

// -----

// B's rows run along N, so its ring is turned to make K contiguous.
// CHECK-LABEL: func @turned
// CHECK:       tile.ring "B" {minor_dim = 0
// CHECK:       tile.copy %arg1{{.*}} minor_dim = 1
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @turned(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.yield
  }
}

// -----

// gfx950 transposes as it reads, so the ring stays as it is.
// CHECK-LABEL: func @not_turned
// CHECK:       tile.ring "B" {minor_dim = 1
!op = !transform.any_op
module attributes {heddle.target = "gfx950", transform.with_named_sequence} {
  func.func @not_turned(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.yield
  }
}
