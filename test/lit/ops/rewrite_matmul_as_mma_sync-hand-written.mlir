// RUN: %interpret %s | FileCheck %s

// The refusals are in rewrite_matmul_as_mma_sync-hand-written-refusals.mlir and
// rewrite_matmul_as_mma_sync-hand-written-forms.mlir.

// Two warps take the result's four blocks in turn, between barriers. No op is returned.
// CHECK-LABEL:   func @block
// CHECK:         gpu.barrier
// CHECK-NEXT:    scf.for %{{.*}} to %c4{{(_.*)?}} step %c2
// CHECK:           scf.for %{{.*}} to %c2{{(_.*)?}} step %c1
// CHECK:             nvgpu.mma.sync{{.*}} {mmaShape = [16, 8, 16]}
// CHECK-COUNT-4:   memref.store
// CHECK-NEXT:    }
// CHECK-NEXT:    gpu.barrier
// CHECK-NEXT:    gpu.return
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @block(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x16xf16>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %result = transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// A product that only one warp reaches is done by that warp, with no barrier of the block.
// CHECK-LABEL: func @warp
// CHECK-NOT:   gpu.barrier
// CHECK:       scf.if
// CHECK:         nvvm.bar.warp.sync
// CHECK:         nvgpu.mma.sync
// CHECK:         nvvm.bar.warp.sync
// CHECK-NOT:   gpu.barrier
// CHECK:       gpu.return
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @warp(%a: memref<32x32xf16>, %b: memref<32x16xf16>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c32 = arith.constant 32 : index
      %tx = gpu.thread_id x
      %is_first = arith.cmpi ult, %tx, %c32 : index
      scf.if %is_first {
        linalg.matmul ins(%a, %b : memref<32x32xf16>, memref<32x16xf16>)
                      outs(%c : memref<32x16xf32>)
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A product of 8 rows is transposed to fit the instruction.
// CHECK-LABEL:   func @transposed
// CHECK-COUNT-8: memref.load %arg1
// CHECK-COUNT-4: memref.load %arg0
// CHECK:         nvgpu.mma.sync
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @transposed(%a: memref<8x16xf16>, %b: memref<16x16xf16>, %c: memref<8x16xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      linalg.matmul ins(%a, %b : memref<8x16xf16>, memref<16x16xf16>) outs(%c : memref<8x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// tf32 lets f32 inputs be cut, and warps may repeat the block's number.
// CHECK-LABEL: func @tf32
// CHECK:       nvgpu.mma.sync{{.*}} {mmaShape = [16, 8, 8], tf32Enabled}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @tf32(%a: memref<32x32xf32>, %b: memref<32x16xf32>, %c: memref<32x16xf32>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      linalg.matmul ins(%a, %b : memref<32x32xf32>, memref<32x16xf32>) outs(%c : memref<32x16xf32>)
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_matmul_as_mma_sync %root warps = 2 tf32 = 1 : (!op) -> ()
    transform.yield
  }
}
