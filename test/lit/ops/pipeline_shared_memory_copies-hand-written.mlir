// RUN: %interpret %s | FileCheck %s

// The refusals are in pipeline_shared_memory_copies-hand-written-refusals.mlir and
// pipeline_shared_memory_copies-hand-written-buffers.mlir.

// With three slots in turn, copies run two ahead, only while tiles exist; the loop is returned.
// CHECK-LABEL:   func @ring
// CHECK-COUNT-2: nvgpu.device_async_copy
// CHECK:         scf.for
// CHECK:           nvgpu.device_async_wait %{{.*}} {numGroups = 1
// CHECK:           gpu.barrier
// CHECK:           scf.if
// CHECK:             nvgpu.device_async_copy
// CHECK:           nvgpu.device_async_create_group
// CHECK:           vector.load
// CHECK:         } {returned}
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<3x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @ring(%in: !global, %out: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      // expected-remark @below {{copies run 2 iteration(s) ahead, from the start of each; 0 buffer(s) grow}}
      scf.for %k = %c0 to %c8 step %c1 {
        %slot = arith.remui %k, %c3 : index
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%slot, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        gpu.barrier
        %x = vector.load %ring[%slot, %c0, %c0] : !ring, vector<4xf32>
        vector.store %x, %out[%k, %tx, %c0] : !global, vector<4xf32>
        gpu.barrier
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %result = transform.heddle.pipeline_shared_memory_copies %root {depth = 2, print_stages}
        : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// With two groups in each iteration, each wait leaves every later group in flight.
// CHECK-LABEL: func @two_groups
// CHECK-NOT:   numGroups
// CHECK:       scf.for
// CHECK:         nvgpu.device_async_wait %{{.*}} {numGroups = 5
// CHECK-NEXT:    nvgpu.device_async_wait %{{.*}} {numGroups = 4
// CHECK-NOT:     numGroups
// CHECK:       gpu.return
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<3x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @two_groups(%in: !global) workgroup(%ring: !ring, %other: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        %slot = arith.remui %k, %c3 : index
        gpu.barrier
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%slot, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        %copy2 = nvgpu.device_async_copy %in[%k, %tx, %c0], %other[%slot, %tx, %c0], 4
            : !global to !ring
        %group2 = nvgpu.device_async_create_group %copy2
        nvgpu.device_async_wait %group2
        gpu.barrier
        %x = vector.load %ring[%slot, %c0, %c0] : !ring, vector<4xf32>
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.pipeline_shared_memory_copies %root {depth = 2} : (!op) -> ()
    transform.yield
  }
}

// -----

// With two slots, a copy is issued at the end of the iteration that frees its slot.
// CHECK-LABEL: func @two_slots
// CHECK:       scf.for
// CHECK:         vector.load
// CHECK:         gpu.barrier
// CHECK:         nvgpu.device_async_copy
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<2x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @two_slots(%in: !global, %out: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      // expected-remark @below {{copies run 2 iteration(s) ahead, from the end of each; 0 buffer(s) grow}}
      scf.for %k = %c0 to %c8 step %c1 {
        %slot = arith.remui %k, %c2 : index
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%slot, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        gpu.barrier
        %x = vector.load %ring[%slot, %c0, %c0] : !ring, vector<4xf32>
        vector.store %x, %out[%k, %tx, %c0] : !global, vector<4xf32>
        gpu.barrier
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.pipeline_shared_memory_copies %root {depth = 2, print_stages} : (!op) -> ()
    transform.yield
  }
}

// -----

// A buffer that carries nothing between iterations grows to three versions of 512 bytes.
// CHECK-LABEL: func @grown
// CHECK:       memref.get_global {{.*}} : memref<1536xi8, 3>
// CHECK:       scf.for
// CHECK:         memref.view {{.*}} to memref<1x32x4xf32, 3>
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @grown(%in: !global, %out: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      // expected-remark @below {{copies run 2 iteration(s) ahead, from the start of each; 1 buffer(s) grow}}
      scf.for %k = %c0 to %c8 step %c1 {
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        gpu.barrier
        %x = vector.load %ring[%c0, %c0, %c0] : !ring, vector<4xf32>
        vector.store %x, %out[%k, %tx, %c0] : !global, vector<4xf32>
        gpu.barrier
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.pipeline_shared_memory_copies %root stages = 3 {print_stages} : (!op) -> ()
    transform.yield
  }
}

// -----

// A buffer that is read after the loop cannot grow, so the copy gets a ring of its own.
// CHECK-LABEL: func @own_ring
// CHECK:       %[[OWN:.*]] = memref.get_global {{.*}} : memref<3x1x1x32x4xf32, 3>
// CHECK:       scf.for
// CHECK:         nvgpu.device_async_wait
// CHECK-NEXT:    %[[DATA:.*]] = vector.load %[[OWN]]
// CHECK-NEXT:    vector.store %[[DATA]], %arg2
// CHECK:         nvgpu.device_async_copy %arg0[{{.*}}], %[[OWN]]
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @own_ring(%in: !global, %out: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        // expected-remark @below {{this copy passes through a ring of its own, since its buffer is not known to have room, and cannot be grown: it is used by more than the loop's accesses}}
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        gpu.barrier
        %x = vector.load %ring[%c0, %c0, %c0] : !ring, vector<4xf32>
        vector.store %x, %out[%k, %tx, %c0] : !global, vector<4xf32>
        gpu.barrier
      }
      %last = memref.load %ring[%c0, %c0, %c0] : !ring
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.pipeline_shared_memory_copies %root {depth = 2} : (!op) -> ()
    transform.yield
  }
}

// -----

// A plain load runs ahead into registers.
// CHECK-LABEL: func @registers
// CHECK:       %[[FIRST:.*]] = vector.load %arg0
// CHECK:       scf.for {{.*}} iter_args(%[[HELD:.*]] = %[[FIRST]])
// CHECK:         vector.store %[[HELD]]
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @registers(%in: !global, %out: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        %loaded = vector.load %in[%k, %tx, %c0] : !global, vector<4xf32>
        vector.store %loaded, %ring[%c0, %tx, %c0] : !ring, vector<4xf32>
        gpu.barrier
        %x = vector.load %ring[%c0, %c0, %c0] : !ring, vector<4xf32>
        vector.store %x, %out[%k, %tx, %c0] : !global, vector<4xf32>
        gpu.barrier
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.pipeline_shared_memory_copies %root {depth = 1} : (!op) -> ()
    transform.yield
  }
}

// -----

// With peel_epilogue, the first loop copies without a test, and the second copies nothing.
// CHECK-LABEL: func @peeled
// CHECK:       scf.for %{{.*}} to %c6
// CHECK-NOT:     scf.if
// CHECK:         nvgpu.device_async_copy
// CHECK:       scf.for %{{.*}} = %c6
// CHECK-NOT:     nvgpu.device_async_copy
// CHECK:       gpu.return
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<3x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @peeled(%in: !global, %out: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        %slot = arith.remui %k, %c3 : index
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%slot, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        gpu.barrier
        %x = vector.load %ring[%slot, %c0, %c0] : !ring, vector<4xf32>
        vector.store %x, %out[%k, %tx, %c0] : !global, vector<4xf32>
        gpu.barrier
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.pipeline_shared_memory_copies %root {depth = 2, peel_epilogue} : (!op) -> ()
    transform.yield
  }
}

// -----

// A depth of 0 returns the loop as it is.
// CHECK-LABEL: func @depth_zero
// CHECK-NOT:   nvgpu.device_async_copy
// CHECK:       scf.for
// CHECK:       } {returned}
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<3x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @depth_zero(%in: !global, %out: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        %slot = arith.remui %k, %c3 : index
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%slot, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        gpu.barrier
        %x = vector.load %ring[%slot, %c0, %c0] : !ring, vector<4xf32>
        vector.store %x, %out[%k, %tx, %c0] : !global, vector<4xf32>
        gpu.barrier
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %result = transform.heddle.pipeline_shared_memory_copies %root {depth = 0} : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// With failures(suppress), a refusal is a remark, and the loop is returned as it is.
// CHECK-LABEL: func @suppressed
// CHECK-NOT:   nvgpu.device_async_copy
// CHECK:       scf.for
// CHECK:       } {returned}
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<3x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @suppressed(%in: !global, %out: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      // expected-remark @below {{not pipelined: a pipeline cannot have 33 stages; it takes 1 to 32}}
      scf.for %k = %c0 to %c8 step %c1 {
        %slot = arith.remui %k, %c3 : index
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%slot, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        gpu.barrier
        %x = vector.load %ring[%slot, %c0, %c0] : !ring, vector<4xf32>
        vector.store %x, %out[%k, %tx, %c0] : !global, vector<4xf32>
        gpu.barrier
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %result = transform.heddle.pipeline_shared_memory_copies failures(suppress) %root {depth = 32}
        : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}
