// RUN: %interpret %s

// A buffer must have room for the tiles in flight, or be able to grow. These kernels have no known
// block size, so their copies cannot get a ring of their own instead, and are refused.

// The buffer is part of dynamic shared memory.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, #gpu.address_space<workgroup>>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %ring = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to !ring
      scf.for %k = %c0 to %c8 step %c1 {
        // expected-error @below {{this copy's buffer is not known to have room for 3 tiles at once, and cannot be grown: its size is not this kernel's to choose}}
        // expected-note @below {{a ring of 3 slots that the iterations take in turn would work}}
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        %x = memref.load %ring[%c0, %c0, %c0] : !ring
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %root {depth = 2} : (!op) -> ()
    transform.yield
  }
}

// -----

// The buffer is a global, which a callee could name.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    memref.global "private" @ring : !ring = uninitialized
    func.func private @unknown()
    gpu.func @f(%in: !global) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      %ring = memref.get_global @ring : !ring
      scf.for %k = %c0 to %c8 step %c1 {
        // expected-error @below {{this copy's buffer is not known to have room for 3 tiles at once, and cannot be grown: other code may use it}}
        // expected-note @below {{a ring of 3 slots that the iterations take in turn would work}}
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        %x = memref.load %ring[%c0, %c0, %c0] : !ring
      }
      func.call @unknown() : () -> ()
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %root {depth = 2} : (!op) -> ()
    transform.yield
  }
}

// -----

// The buffer is read after the loop.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        // expected-error @below {{this copy's buffer is not known to have room for 3 tiles at once, and cannot be grown: it is used by more than the loop's accesses}}
        // expected-note @below {{a ring of 3 slots that the iterations take in turn would work}}
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        %x = memref.load %ring[%c0, %c0, %c0] : !ring
      }
      %last = memref.load %ring[%c0, %c0, %c0] : !ring
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %root {depth = 2} : (!op) -> ()
    transform.yield
  }
}

// -----

// An iteration reads the buffer before it fills it.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        %x = memref.load %ring[%c0, %c0, %c0] : !ring
        // expected-error @below {{this copy's buffer is not known to have room for 3 tiles at once, and cannot be grown: an iteration may read what an earlier one left in it}}
        // expected-note @below {{a ring of 3 slots that the iterations take in turn would work}}
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %root {depth = 2} : (!op) -> ()
    transform.yield
  }
}
