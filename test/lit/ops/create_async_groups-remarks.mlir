// RUN: %interpret %s | FileCheck %s

// A hand-written copy that cp.async cannot make stays as it is, with a remark.

// None of these becomes asynchronous.
// CHECK-LABEL: func @shared_source
// CHECK-NOT:   nvgpu.
// CHECK:       transform.named_sequence
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    // The source is shared memory.
    gpu.func @shared_source() workgroup(%other: !shared, %tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %x = vector.load %other[%tx, %c0] : !shared, vector<4xf32>
      // expected-remark @below {{this copy goes through registers: its source is shared memory, and cp.async reads global memory}}
      vector.store %x, %tile[%tx, %c0] : !shared, vector<4xf32>
      gpu.return
    }
    // The source is the thread's own.
    gpu.func @private_source() workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %in = memref.alloca() : !global
      %x = vector.load %in[%tx, %c0] : !global, vector<4xf32>
      // expected-remark @below {{this copy goes through registers: its source is the thread's own memory, and cp.async reads global memory}}
      vector.store %x, %tile[%tx, %c0] : !shared, vector<4xf32>
      gpu.return
    }
    // The source is in an address space that has no name.
    gpu.func @unknown_source(%in: memref<32x16xf32, 7>) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %x = vector.load %in[%tx, %c0] : memref<32x16xf32, 7>, vector<4xf32>
      // expected-remark @below {{this copy goes through registers: its source is in an unknown address space, and cp.async reads global memory}}
      vector.store %x, %tile[%tx, %c0] : !shared, vector<4xf32>
      gpu.return
    }
    // The elements are bits.
    gpu.func @bits(%in: memref<32xi1>) workgroup(%tile: memref<32xi1, 3>) kernel {
      %c0 = arith.constant 0 : index
      %x = vector.load %in[%c0] : memref<32xi1>, vector<32xi1>
      // expected-remark @below {{this copy goes through registers: cp.async does not move vector<32xi1>}}
      vector.store %x, %tile[%c0] : memref<32xi1, 3>, vector<32xi1>
      gpu.return
    }
    // The load gathers a column.
    gpu.func @column(%in: !global) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %zero = arith.constant 0.0 : f32
      %x = vector.transfer_read %in[%c0, %tx], %zero
          {permutation_map = affine_map<(i, j) -> (i)>} : !global, vector<4xf32>
      // expected-remark @below {{this copy goes through registers: its elements are not known to be adjacent in the source}}
      vector.store %x, %tile[%tx, %c0] : !shared, vector<4xf32>
      gpu.return
    }
    // The store scatters a column.
    gpu.func @scatter(%in: !global) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %x = vector.load %in[%tx, %c0] : !global, vector<4xf32>
      // expected-remark @below {{this copy goes through registers: its elements are not known to be adjacent in the destination}}
      vector.transfer_write %x, %tile[%c0, %tx]
          {permutation_map = affine_map<(i, j) -> (i)>} : vector<4xf32>, !shared
      gpu.return
    }
    // The store is masked.
    gpu.func @masked_store(%in: !global, %mask: vector<4xi1>) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %x = vector.load %in[%tx, %c0] : !global, vector<4xf32>
      // expected-remark @below {{this copy goes through registers: its store is masked or may be out of bounds, and cp.async always writes all of its bytes}}
      vector.maskedstore %tile[%tx, %c0], %mask, %x : !shared, vector<4xi1>, vector<4xf32>
      gpu.return
    }
    // Nothing is known of the load's mask.
    gpu.func @gaps(%in: !global, %mask: vector<4xi1>) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %zero = arith.constant 0.0 : f32
      %x = vector.transfer_read %in[%tx, %c0], %zero, %mask : !global, vector<4xf32>
      // expected-remark @below {{this copy goes through registers: its mask may have gaps, and cp.async reads a prefix}}
      vector.store %x, %tile[%tx, %c0] : !shared, vector<4xf32>
      gpu.return
    }
    // Negative zero is not all zero bits.
    gpu.func @padding(%in: !global, %length: index) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %pad = arith.constant -0.0 : f32
      %mask = vector.create_mask %length : vector<4xi1>
      %x = vector.transfer_read %in[%tx, %c0], %pad, %mask : !global, vector<4xf32>
      // expected-remark @below {{this copy goes through registers: its padding is not known to be zero, which is what cp.async fills in}}
      vector.store %x, %tile[%tx, %c0] : !shared, vector<4xf32>
      gpu.return
    }
    // One half is too little.
    gpu.func @two_bytes(%in: memref<32xf16>) workgroup(%tile: memref<32xf16, 3>) kernel {
      %tx = gpu.thread_id x
      %x = memref.load %in[%tx] : memref<32xf16>
      // expected-remark @below {{this copy goes through registers: it moves 2 bytes at a time, and cp.async moves 4, 8 or 16}}
      memref.store %x, %tile[%tx] : memref<32xf16, 3>
      gpu.return
    }
    // The source starts on any half.
    gpu.func @unaligned_source(%in: memref<64xf16>) workgroup(%tile: memref<64xf16, 3>) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %x = vector.load %in[%tx] : memref<64xf16>, vector<2xf16>
      // expected-remark @below {{this copy goes through registers: its source is known to be aligned to only 2 bytes, and cp.async needs 4}}
      vector.store %x, %tile[%c0] : memref<64xf16, 3>, vector<2xf16>
      gpu.return
    }
    // The destination starts on any half.
    gpu.func @unaligned_destination(%in: memref<64xf16>)
        workgroup(%tile: memref<64xf16, 3>) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %x = vector.load %in[%c0] : memref<64xf16>, vector<2xf16>
      // expected-remark @below {{this copy goes through registers: its destination is known to be aligned to only 2 bytes, and cp.async needs 4}}
      vector.store %x, %tile[%tx] : memref<64xf16, 3>, vector<2xf16>
      gpu.return
    }
    // The vector is 512 copies long.
    gpu.func @long(%in: memref<2048xf32>) workgroup(%tile: memref<2048xf32, 3>) kernel {
      %c0 = arith.constant 0 : index
      %x = vector.load %in[%c0] : memref<2048xf32>, vector<2048xf32>
      // expected-remark @below {{this copy goes through registers: it would take over 256 instructions}}
      vector.store %x, %tile[%c0] : memref<2048xf32, 3>, vector<2048xf32>
      gpu.return
    }
    // The source changes after the load.
    gpu.func @overwritten(%in: !global, %new: vector<4xf32>) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %x = vector.load %in[%tx, %c0] : !global, vector<4xf32>
      vector.store %new, %in[%tx, %c0] : !global, vector<4xf32>
      // expected-remark @below {{this copy goes through registers: 'vector.store' may overwrite its source between the load and the store}}
      vector.store %x, %tile[%tx, %c0] : !shared, vector<4xf32>
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.create_async_groups %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A copy of a whole memref must be divided among a known number of threads.
!shared = memref<256xf32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @f(%from: memref<256xf32>) workgroup(%to: !shared) kernel {
    // expected-remark @below {{through registers: the size of this kernel's blocks is not known}}
    memref.copy %from, %to : memref<256xf32> to !shared
    gpu.return
  }
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.heddle.create_async_groups %root
    transform.yield
  }
}
