// RUN: %interpret %s

// The chip has no TMA.
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{sm_80 has no TMA}}
      // expected-note @below {{sm_90 and later have it}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A memref of rank 0 has no rows.
!op = !transform.any_op
!global = memref<f32>
!shared = memref<f32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{TMA copies between strided memrefs of rank 1 or more}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The copy converts its elements.
!op = !transform.any_op
!global = memref<32x16xf16>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{this copy converts f16 to f32, and TMA only moves bytes}}
      linalg.copy ins(%in : !global) outs(%tile : !shared)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The elements are half a byte.
!op = !transform.any_op
!global = memref<32x64xi4>
!shared = memref<32x64xi4, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{TMA has no elements like i4}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A size is dynamic.
!op = !transform.any_op
!global = memref<?x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{TMA moves boxes of a fixed size, and this copy's is dynamic or empty}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Both ends are shared.
!op = !transform.any_op
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f() workgroup(%other: !shared, %tile: !shared) kernel {
      // expected-error @below {{TMA copies between global and shared memory, and this copy is not known to}}
      memref.copy %other, %tile : !shared to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The kernel chooses the tensor by its block.
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%a: !global, %b: !global) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %block = gpu.block_id x
      %is_first = arith.cmpi eq, %block, %c0 : index
      %in = arith.select %is_first, %a, %b : !global
      // expected-error @below {{the host cannot describe this copy's tensor}}
      // expected-note @below {{in the kernel, take its window by subviews of stride 1}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The tensor has one dimension too many.
!op = !transform.any_op
!global = memref<2x2x2x2x2x16xf32>
!shared = memref<2x2x2x2x2x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{this copy's tensor has 6 dimensions, and TMA takes 5}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The tensor lies by columns.
!op = !transform.any_op
!global = memref<32x16xf32, strided<[1, 32]>>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{the elements of a row are not known to be adjacent in global memory}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The pitch is 2^42 bytes.
!op = !transform.any_op
!global = memref<32x16xf32, strided<[1099511627776, 1]>>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{TMA takes sizes below 2^31, and pitches from 0 to 2^40 bytes}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The pitch is 68 bytes.
!op = !transform.any_op
!global = memref<32x16xf32, strided<[17, 1]>>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{this copy's rows are known to be aligned to only 4 bytes in global memory, and TMA needs 16}}
      // expected-note @below {{a pitch and a first column that are multiples of 4 elements would work}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The pitch would do, but a row has 20 bytes.
!op = !transform.any_op
!global = memref<32x5xf32, strided<[8, 1]>>
!shared = memref<32x5xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{this copy's rows have 20 bytes, and TMA's are a multiple of 16}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Padding makes each row a box, and they are 80 bytes apart.
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, strided<[20, 1]>, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{each box of the tile must start on 128 bytes of shared memory, and these are known to start on only 16}}
      // expected-note @below {{a box has no padding, and at most 256 elements along each side}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Padding makes each of 257 rows a box.
!op = !transform.any_op
!global = memref<257x16xf32>
!shared = memref<257x16xf32, strided<[32, 1]>, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{this copy would take 257 boxes; the most is 256}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Only one thread reaches the copy.
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %is_first = arith.cmpi eq, %tx, %c0 : index
      scf.if %is_first {
        // expected-error @below {{the threads of a block may not all reach the copy, inside this 'scf.if'}}
        // expected-note @below {{one thread issues a TMA copy, and the whole block waits for it}}
        memref.copy %in, %tile : !global to !shared
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Each thread copies a row of its own.
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      %tx = gpu.thread_id x
      %row = memref.subview %in[%tx, 0] [1, 16] [1, 1]
          : !global to memref<16xf32, strided<[1], offset: ?>>
      // expected-error @below {{this copy's operands may differ from thread to thread}}
      // expected-note @below {{one thread issues a TMA copy, and the whole block waits for it}}
      memref.copy %row, %tile : memref<16xf32, strided<[1], offset: ?>> to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// No launch could pass a tensor map.
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      // expected-error @below {{nothing launches this kernel, so no host code can make its tensor map}}
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A launch outside any function cannot be outlined.
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  %in = memref.alloc() : !global
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1)
             workgroup(%tile: !shared) {
    // expected-error @below {{this launch is in no function}}
    memref.copy %in, %tile : !global to !shared
    gpu.terminator
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_copy_as_tma}}
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}
