// RUN: %interpret %s | FileCheck %s

// See also swizzle_shared-refusals.mlir.

// ldmatrix reads 8 rows at once, so the row's bits move runs of 8 halves to other banks.
// CHECK-LABEL: func @ldmatrix
// CHECK:       tile.ring "A" {{.*}} swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16>}
// CHECK:       tile.ring "B" {{.*}} swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @ldmatrix(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.heddle.swizzle_shared %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Padding takes the swizzle's place. It is given in bytes, and kept in elements.
// CHECK-LABEL:   func @padded
// CHECK-COUNT-2: tile.ring {{.*}} padding = 8 {{.*}} swizzle = array<i32>}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @padded(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.heddle.swizzle_shared %kernel padding = 16
    transform.yield
  }
}

// -----

// A load straight to LDS writes whole runs of 16 bytes, which the swizzle keeps together.
// CHECK-LABEL:   func @lds
// CHECK-COUNT-2: tile.ring {{.*}} swizzle = array<i32: {{((0|8|16|32), )+(8|16|32)}}>}
!op = !transform.any_op
module attributes {heddle.target = "gfx950", transform.with_named_sequence} {
  func.func @lds(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.heddle.swizzle_shared %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A ring whose layout wgmma has fixed is left alone.
// CHECK-LABEL:   func @wgmma
// CHECK-COUNT-2: tile.ring {{.*}} panel = {{.*}}, swizzle = array<i32>}
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @wgmma(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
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
    transform.heddle.rewrite_matmul_as_wgmma %kernel : (!op) -> ()
    transform.heddle.swizzle_shared %kernel : (!op) -> ()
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
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}
