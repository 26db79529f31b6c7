// RUN: %interpret %s | FileCheck %s

// rewrite_matmul_as_mma_sync-hand-written-refusals.mlir has the refusals that the three ops share.

// The block multiplies between two barriers, with the larger shape that divides the product.
// CHECK-LABEL: func @block
// CHECK:       gpu.barrier
// CHECK:       amdgpu.mfma 32x32x8
// CHECK-NOT:   returned
// CHECK:       gpu.barrier
// CHECK-NEXT:  gpu.return
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @block(%a: memref<32x32xf16>, %b: memref<32x32xf16>, %c: memref<32x32xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x32xf16>) outs(%c : memref<32x32xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %result = transform.heddle.rewrite_matmul_as_mfma %root : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// size picks the shape, and tf32 allows xf32.
// CHECK-LABEL: func @options
// CHECK:       amdgpu.mfma 16x16x8 {{.*}} {reducePrecision}
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @options(%a: memref<32x32xf32>, %b: memref<32x32xf32>, %c: memref<32x32xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      linalg.matmul ins(%a, %b : memref<32x32xf32>, memref<32x32xf32>) outs(%c : memref<32x32xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_matmul_as_mfma %root tf32 = 1 size = 16 : (!op) -> ()
    transform.yield
  }
}

// -----

// The block is half a wave.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @below {{a block of 32 threads is not whole warps of 64}}
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x16xf16>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Unlike on NVIDIA's chips, no threads may be left over.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 96, 1, 1>} {
      // expected-error @below {{a block of 96 threads is not whole warps of 64}}
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x16xf16>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// M is no multiple of 16.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<24x32xf16>, %b: memref<32x32xf16>, %c: memref<24x32xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{a 24x32 product is not a multiple of the 16x16 instruction}}
      linalg.matmul ins(%a, %b : memref<24x32xf16>, memref<32x32xf16>) outs(%c : memref<24x32xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// K is no multiple of 8.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x12xf16>, %b: memref<12x32xf16>, %c: memref<32x32xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{a K tile of 12 is not a multiple of 8, the least that MFMA takes for f16}}
      // expected-note @below {{a K tile of 16 would work}}
      linalg.matmul ins(%a, %b : memref<32x12xf16>, memref<12x32xf16>) outs(%c : memref<32x32xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Unlike on NVIDIA's chips, one wave of several cannot do a product alone.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c64 = arith.constant 64 : index
      %tx = gpu.thread_id x
      %is_first = arith.cmpi ult, %tx, %c64 : index
      scf.if %is_first {
        // expected-error @below {{the threads of a block may not all reach the product, inside this 'scf.if'}}
        // expected-note @below {{a matrix instruction needs a whole warp, on the same matrices}}
        linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x16xf16>)
                      outs(%c : memref<32x16xf32>)
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The output is also an input.
!op = !transform.any_op
!square = memref<16x16xf32>
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %c: !square) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{this product's output may overlap an input, so its warps would race}}
      linalg.matmul ins(%a, %c : !square, !square) outs(%c : !square)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %root : (!op) -> ()
    transform.yield
  }
}
