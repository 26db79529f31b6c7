// RUN: %interpret %s

// There are too many stages.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      // expected-error @below {{a pipeline cannot have 33 stages; it takes 1 to 32}}
      scf.for %k = %c0 to %c8 step %c1 {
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
    transform.heddle.pipeline_shared_memory_copies %root stages = 33 : (!op) -> ()
    transform.yield
  }
}

// -----

// No loop both fills and reads shared memory.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
// expected-error @below {{this 'builtin.module' holds no loop that fills shared memory, and no tile.copy; stage_in_shared makes those}}
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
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

// -----

// The loop is itself the target, and copies nothing.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      // expected-error @below {{this loop copies nothing from global to shared memory by loads and stores or cp.async}}
      scf.for %k = %c0 to %c8 step %c1 {
        %x = memref.load %ring[%c0, %c0, %c0] : !ring
      }
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %loop {depth = 2} : (!op) -> ()
    transform.yield
  }
}

// -----

// The counter has 16 bits.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global, %n: i16) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      // expected-error @below {{a counter of type i16 may overflow as it runs ahead}}
      scf.for %k = %n to %n step %n : i16 {
        %copy = nvgpu.device_async_copy %in[%c0, %tx, %c0], %ring[%c0, %tx, %c0], 4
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

// A call may do anything.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    func.func private @unknown()
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        // expected-error @below {{what 'func.call' does to memory is not known, so no copy can move past it}}
        func.call @unknown() : () -> ()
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

// The loop writes the tile that the next iteration copies.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        %x = memref.load %ring[%c0, %c0, %c0] : !ring
        %next = arith.addi %k, %c1 : index
        // expected-error @below {{this may write what a later iteration copies, so that cannot be fetched ahead}}
        memref.store %x, %in[%next, %tx, %c0] : !global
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

// The copy is in a region that is no scf.if or scf.for.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        // expected-error @below {{a copy cannot be moved out of 'scf.execute_region'}}
        scf.execute_region {
          %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
              : !global to !ring
          %group = nvgpu.device_async_create_group %copy
          nvgpu.device_async_wait %group
          scf.yield
        }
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

// The copy's row is carried by an inner loop.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        // expected-error @below {{a copy depends on an argument of this 'scf.for', so it cannot run ahead}}
        scf.for %j = %c0 to %c2 step %c1 iter_args(%row = %k) -> index {
          %copy = nvgpu.device_async_copy %in[%row, %tx, %c0], %ring[%c0, %tx, %c0], 4
              : !global to !ring
          %group = nvgpu.device_async_create_group %copy
          nvgpu.device_async_wait %group
          scf.yield %j : index
        }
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

// The copy's row comes from an atomic counter.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global, %counter: memref<i32>, %one: i32)
        workgroup(%ring: !ring) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        // expected-error @below {{a copy depends on this 'memref.atomic_rmw', which cannot run ahead}}
        %ticket = memref.atomic_rmw addi %one, %counter[] : (i32, memref<i32>) -> i32
        %row = arith.index_cast %ticket : i32 to index
        %copy = nvgpu.device_async_copy %in[%row, %tx, %c0], %ring[%c0, %tx, %c0], 4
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

// The copy is not awaited in its own iteration.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        // expected-error @below {{this copy is not awaited in its own iteration, so the loop is pipelined already}}
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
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

// Two copies to one place are ordered by a wait.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<1x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      scf.for %k = %c0 to %c8 step %c1 {
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        // expected-error @below {{this copy may overwrite another of its iteration, so the two cannot be in flight together}}
        %copy2 = nvgpu.device_async_copy %in[%c0, %tx, %c0], %ring[%c0, %tx, %c0], 4
            : !global to !ring
        %group2 = nvgpu.device_async_create_group %copy2
        nvgpu.device_async_wait %group2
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

// The only barrier is in a branch, and the trip count is each thread's own.
!op = !transform.any_op
!global = memref<8x32x4xf32>
!ring = memref<3x32x4xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global, %syncs: i1) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %tx = gpu.thread_id x
      // expected-error @below {{this loop needs a barrier, but the threads of a block may not all go round it together}}
      scf.for %k = %c0 to %tx step %c1 {
        %slot = arith.remui %k, %c3 : index
        %copy = nvgpu.device_async_copy %in[%k, %tx, %c0], %ring[%slot, %tx, %c0], 4
            : !global to !ring
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
        scf.if %syncs {
          gpu.barrier
        }
        %x = memref.load %ring[%slot, %c0, %c0] : !ring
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

// Three versions of 32 KiB are more than shared variables may take.
!op = !transform.any_op
!global = memref<8x32x256xf32>
!ring = memref<1x32x256xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%ring: !ring) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %tx = gpu.thread_id x
      // expected-error @below {{3 stages need 98304 bytes of shared variables; sm_80 allows 49152}}
      // expected-note @below {{use fewer stages, or make a ring in dynamic shared memory}}
      scf.for %k = %c0 to %c8 step %c1 {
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

// A copy that nothing commits or awaits.
!shared = memref<256xf32, #gpu.address_space<workgroup>>
func.func @f(%from: memref<256xf32>) {
  %start = arith.constant 0 : index
  %end = arith.constant 256 : index
  %step = arith.constant 4 : index
  %to = memref.alloc() : !shared
  scf.for %i = %start to %end step %step {
    // expected-error @below {{no group takes this copy}}
    // expected-note @below {{commit it with nvgpu.device_async_create_group}}
    %token = nvgpu.device_async_copy %from[%i], %to[%i], 4 : memref<256xf32> to !shared
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root
        : (!transform.any_op) -> !transform.any_op
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %loop stages = 2
    transform.yield
  }
}
