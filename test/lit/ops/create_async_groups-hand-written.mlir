// RUN: %interpret %s | FileCheck %s

// create_async_groups-remarks.mlir has the copies that are skipped.

// Neighbouring copies form one group, which is awaited as late as can be. The target is returned.
// CHECK-LABEL: func @group
// CHECK-SAME:  {returned}
// CHECK-NOT:   vector.load
// CHECK:       %[[FIRST:.*]] = nvgpu.device_async_copy %arg0[{{.*}}], 4 :
// CHECK:       %[[SECOND:.*]] = nvgpu.device_async_copy %arg0[{{.*}}], 4 :
// CHECK-NEXT:  %[[GROUP:.*]] = nvgpu.device_async_create_group %[[FIRST]], %[[SECOND]]
// CHECK-NEXT:  memref.load
// CHECK-NEXT:  nvgpu.device_async_wait %[[GROUP]]
// CHECK-NEXT:  gpu.barrier
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @group(%in: !global) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %tx = gpu.thread_id x
      %x = vector.load %in[%tx, %c0] : !global, vector<4xf32>
      vector.store %x, %tile[%tx, %c0] : !shared, vector<4xf32>
      %y = vector.load %in[%tx, %c4] : !global, vector<4xf32>
      vector.store %y, %tile[%tx, %c4] : !shared, vector<4xf32>
      %unrelated = memref.load %in[%c0, %c0] : !global
      gpu.barrier
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %kernel = transform.structured.match ops{["gpu.func"]} in %root : (!op) -> !op
    %result = transform.heddle.create_async_groups %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// A thread that reads its own copy waits first.
// CHECK-LABEL: func @read_back
// CHECK:       nvgpu.device_async_wait
// CHECK-NEXT:  vector.load
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @read_back(%in: !global) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %x = vector.load %in[%tx, %c0] : !global, vector<4xf32>
      vector.store %x, %tile[%tx, %c0] : !shared, vector<4xf32>
      %y = vector.load %tile[%tx, %c0] : !shared, vector<4xf32>
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.create_async_groups %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A wide vector becomes several copies, and bypass_l1 goes only to those of 16 bytes.
// CHECK-LABEL:   func @widths
// CHECK-COUNT-2: nvgpu.device_async_copy {{.*}}], 4 {bypassL1} :
// CHECK-COUNT-2: nvgpu.device_async_copy {{.*}}], 2 :
// CHECK:         nvgpu.device_async_copy {{.*}}], 1 :
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @widths(%in: !global) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %c10 = arith.constant 10 : index
      %c15 = arith.constant 15 : index
      %tx = gpu.thread_id x
      %x = vector.load %in[%tx, %c0] : !global, vector<8xf32>
      vector.store %x, %tile[%tx, %c0] : !shared, vector<8xf32>
      %y = vector.load %in[%tx, %c10] : !global, vector<4xf32>
      vector.store %y, %tile[%tx, %c10] : !shared, vector<4xf32>
      %z = memref.load %in[%tx, %c15] : !global
      memref.store %z, %tile[%tx, %c15] : !shared
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.create_async_groups %root {bypass_l1} : (!op) -> ()
    transform.yield
  }
}

// -----

// A mask's length is clamped to the vector, and becomes the number of elements to read.
// CHECK-LABEL: func @masked
// CHECK:       %[[LEAST:.*]] = arith.maxsi %arg1, %c0
// CHECK:       %[[COUNT:.*]] = arith.minsi %[[LEAST]], %c4
// CHECK:       nvgpu.device_async_copy {{.*}}], 4, %[[COUNT]] :
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @masked(%in: !global, %length: index) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %zero = arith.constant 0.0 : f32
      %mask = vector.create_mask %length : vector<4xi1>
      %x = vector.transfer_read %in[%tx, %c0], %zero, %mask : !global, vector<4xf32>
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

// The chip has no cp.async.
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_75", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @f(%in: !global) workgroup(%tile: !shared) kernel {
      %c0 = arith.constant 0 : index
      %tx = gpu.thread_id x
      %x = vector.load %in[%tx, %c0] : !global, vector<4xf32>
      // expected-error @below {{sm_75 has no cp.async}}
      // expected-note @below {{sm_80 and later have it}}
      // expected-note @below {{without this step, copies go through registers}}
      vector.store %x, %tile[%tx, %c0] : !shared, vector<4xf32>
      gpu.return
    }
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.create_async_groups}}
    transform.heddle.create_async_groups %root : (!op) -> ()
    transform.yield
  }
}
