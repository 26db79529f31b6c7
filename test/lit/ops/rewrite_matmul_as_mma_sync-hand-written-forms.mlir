// RUN: %interpret %s

// In a hand-written kernel, these ops are refused because they are no contraction.

// A sum of rows has one input.
!op = !transform.any_op
!square = memref<16x16xf16>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %c: memref<16xf16>) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @below {{this op has 1 input(s) and 1 output(s); a contraction has 2 and 1}}
      linalg.reduce {arith.addf} ins(%a : !square) outs(%c : memref<16xf16>) dimensions = [1]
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

// The products are not summed.
!op = !transform.any_op
!square = memref<16x16xf16>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %b: !square, %c: !square) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @below {{this op does not compute out + lhs * rhs}}
      // expected-note @below {{only casts may come between the inputs and their product, and nothing between the product and the sum}}
      linalg.generic {
          indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                           affine_map<(m, n, k) -> (m, n)>],
          iterator_types = ["parallel", "parallel", "reduction"]}
          ins(%a, %b : !square, !square) outs(%c : !square) {
      ^bb0(%x: f16, %y: f16, %sum: f16):
        %product = arith.mulf %x, %y : f16
        %more = arith.minimumf %sum, %product : f16
        linalg.yield %more : f16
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

// The elements are complex.
!op = !transform.any_op
!square = memref<16x16xcomplex<f32>>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %b: !square, %c: !square) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @below {{operand 0 has type memref<16x16xcomplex<f32>>}}
      // expected-note @below {{tiles hold floats and signless integers}}
      linalg.matmul ins(%a, %b : !square, !square) outs(%c : !square)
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

// The layout has no strides.
!op = !transform.any_op
!square = memref<16x16xf16, affine_map<(i, j) -> (i floordiv 4, j, i mod 4)>>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %b: !square, %c: !square) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @below {{operand 0 has type memref<16x16xf16, affine_map<(d0, d1) -> (d0 floordiv 4, d1, d0 mod 4)>>}}
      // expected-note @below {{only dense, strided layouts are supported}}
      linalg.matmul ins(%a, %b : !square, !square) outs(%c : !square)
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

// A convolution's index is a sum of loops.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: memref<31xf16>, %b: memref<16xf16>, %c: memref<16xf16>) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @below {{operand 0 is indexed by (d0, d1) -> (d0 + d1)}}
      // expected-note @below {{flatten_loops makes each index one loop}}
      linalg.conv_1d ins(%a, %b : memref<31xf16>, memref<16xf16>) outs(%c : memref<16xf16>)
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

// The output is indexed by the reduction.
!op = !transform.any_op
!square = memref<16x16xf16>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %b: !square, %c: !square) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      // expected-error @below {{the output is indexed by (d0, d1, d2) -> (d0, d2)}}
      // expected-note @below {{its indices must be the parallel loops, each once and alone}}
      linalg.generic {
          indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                           affine_map<(m, n, k) -> (m, k)>],
          iterator_types = ["parallel", "parallel", "reduction"]}
          ins(%a, %b : !square, !square) outs(%c : !square) {
      ^bb0(%x: f16, %y: f16, %sum: f16):
        %product = arith.mulf %x, %y : f16
        %more = arith.addf %sum, %product : f16
        linalg.yield %more : f16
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

// The body reads memory.
!op = !transform.any_op
!square = memref<16x16xf16>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !square, %b: !square, %c: !square) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      linalg.generic {
          indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                           affine_map<(m, n, k) -> (m, n)>],
          iterator_types = ["parallel", "parallel", "reduction"]}
          ins(%a, %b : !square, !square) outs(%c : !square) {
      ^bb0(%x: f16, %y: f16, %sum: f16):
        // expected-error @below {{'memref.load' cannot work on a whole tile}}
        // expected-note @below {{a body may use arith, math and linalg.index on scalars, and one with no reduction also memref.load, cf.assert and scf.if}}
        %z = memref.load %a[%c0, %c0] : !square
        %product = arith.mulf %z, %y : f16
        %more = arith.addf %sum, %product : f16
        linalg.yield %more : f16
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
