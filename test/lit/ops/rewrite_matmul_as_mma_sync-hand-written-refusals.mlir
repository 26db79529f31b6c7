// RUN: %interpret %s

// A size is dynamic.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x?xf16>, %b: memref<?x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{in a hand-written kernel, a product needs memrefs, and an M, N and K that are static and not 0}}
      linalg.matmul ins(%a, %b : memref<32x?xf16>, memref<?x16xf16>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A matrix times a vector has no N.
!op = !transform.any_op
!square = memref<16x16xf16>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %b: memref<16xf16>, %c: memref<16xf16>) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @below {{a matrix instruction needs an M that only one input has, and an N that only the other has}}
      linalg.matvec ins(%a, %b : !square, memref<16xf16>) outs(%c : memref<16xf16>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The output is also an input.
!op = !transform.any_op
!square = memref<16x16xf16>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %c: !square) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @below {{this product's output may overlap an input, so its warps would race}}
      linalg.matmul ins(%a, %c : !square, !square) outs(%c : !square)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Only one thread reaches the product.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %is_first = arith.cmpi eq, %tx, %c0 : index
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Each thread picks its own output.
!op = !transform.any_op
!square = memref<16x16xf16>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %b: !square, %c: !square) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %is_first = arith.cmpi eq, %tx, %c0 : index
      %own = arith.select %is_first, %b, %c : !square
      // expected-error @below {{this product's operands may differ from thread to thread}}
      // expected-note @below {{a matrix instruction needs a whole warp, on the same matrices}}
      linalg.matmul ins(%a, %a : !square, !square) outs(%own : !square)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The block's size is unknown.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel {
      // expected-error @below {{the size of this kernel's blocks is not known}}
      // expected-note @below {{give gpu.launch constants, or gpu.func a known_block_size}}
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x16xf16>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The block is half a warp.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 16, 1, 1>} {
      // expected-error @below {{a block of 16 threads is not whole warps of 32}}
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x16xf16>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// warps cannot change a hand-written block.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{a block of 64 threads is not 4 warps of 32}}
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x16xf16>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root warps = 4 : (!op) -> ()
    transform.yield
  }
}

// -----

// N is no multiple of 8.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf16>, %b: memref<32x12xf16>, %c: memref<32x12xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{a 32x12 product is not a multiple of the 16x8 instruction}}
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x12xf16>) outs(%c : memref<32x12xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// K is no multiple of 8.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x12xf16>, %b: memref<12x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{a K tile of 12 is not a multiple of 8, the least that mma.sync takes for f16}}
      // expected-note @below {{a K tile of 16 would work}}
      linalg.matmul ins(%a, %b : memref<32x12xf16>, memref<12x16xf16>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Precision is not given up unasked.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf32>, %b: memref<32x16xf32>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{mma.sync would cut these f32 inputs to tf32's 11 bits}}
      // expected-note @below {{to allow that, set tf32 (--set tf32=true)}}
      // expected-note @below {{the schedule matmul_plain keeps full precision}}
      linalg.matmul ins(%a, %b : memref<32x32xf32>, memref<32x16xf32>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// No instruction takes these types.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xi16>, %b: memref<32x16xi16>, %c: memref<32x16xi32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{sm_80 has no mma.sync for i16 times i16 into i32}}
      // expected-note @below {{sm_75 and later take f16 into f32 or f16; sm_80 adds bf16 into f32, i8 into i32, f64, and f32 as tf32; i4 ends with sm_89}}
      // expected-note @below {{the schedule matmul_plain takes any type on any chip}}
      linalg.matmul ins(%a, %b : memref<32x32xi16>, memref<32x16xi16>) outs(%c : memref<32x16xi32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The inputs are truncated.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<32x32xf32>, %b: memref<32x16xf32>, %c: memref<32x16xf16>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      // expected-error @below {{a matrix instruction can only extend its inputs, and this product casts them otherwise}}
      linalg.matmul ins(%a, %b : memref<32x32xf32>, memref<32x16xf32>) outs(%c : memref<32x16xf16>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// aided is only for tile kernels.
gpu.module @kernels {
  gpu.func @f(%a: memref<16x16xf16>, %c: memref<16x16xf32>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    // expected-error @below {{a hand-written kernel has no sparse or block-scaled products}}
    linalg.matmul ins(%a, %a : memref<16x16xf16>, memref<16x16xf16>) outs(%c : memref<16x16xf32>)
    gpu.return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root {aided} : (!op) -> ()
    transform.yield
  }
}

// -----

// So is warps_m.
gpu.module @kernels {
  gpu.func @f(%a: memref<16x16xf16>, %c: memref<16x16xf32>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    // expected-error @below {{warps_m does not apply}}
    linalg.matmul ins(%a, %a : memref<16x16xf16>, memref<16x16xf16>) outs(%c : memref<16x16xf32>)
    gpu.return
  }
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root warps_m = 1
    transform.yield
  }
}
