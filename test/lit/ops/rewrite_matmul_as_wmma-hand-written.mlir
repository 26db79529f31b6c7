// RUN: %interpret %s | FileCheck %s

// rewrite_matmul_as_mma_sync-hand-written-refusals.mlir has the refusals that the three ops share.

// The block multiplies between two barriers.
// CHECK-LABEL: func @block
// CHECK:       gpu.barrier
// CHECK:       amdgpu.wmma 16x16x16
// CHECK:       gpu.barrier
// CHECK-NEXT:  gpu.return
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @block(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x16xf16>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_matmul_as_wmma %root warps = 2 : (!op) -> ()
    transform.yield
  }
}

// -----

// The block is a wave and a half.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 48, 1, 1>} {
      // expected-error @below {{a block of 48 threads is not whole warps of 32}}
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x16xf16>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// N is no multiple of 16.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf16>, %b: memref<32x8xf16>, %c: memref<32x8xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{a 32x8 product is not a multiple of the 16x16 instruction}}
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x8xf16>) outs(%c : memref<32x8xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The output is also an input.
!op = !transform.any_op
!square = memref<16x16xf16>
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %c: !square) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @below {{this product's output may overlap an input, so its warps would race}}
      linalg.matmul ins(%a, %c : !square, !square) outs(%c : !square)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %root : (!op) -> ()
    transform.yield
  }
}
