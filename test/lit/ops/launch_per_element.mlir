// RUN: %interpret %s | FileCheck %s

// A thread looks up each of the 300 elements. The op that has a form on tiles is left alone.
// CHECK-LABEL: func @look_up
// CHECK:       gpu.launch_func @heddle_kernels::@look_up_kernel blocks in (%c3{{.*}} threads in (%c128
// CHECK:       linalg.exp
// CHECK-LABEL: gpu.func @look_up_kernel
// CHECK-SAME:  returned
// CHECK:       %[[EXISTS:.*]] = arith.cmpi ult, %{{.*}}, %c300
// CHECK:       scf.if %[[EXISTS]]
// CHECK-COUNT-2:   memref.load
// CHECK:         memref.store
func.func @look_up(%places: memref<300xindex>, %table: memref<8xf32>, %out: memref<300xf32>) {
  // expected-remark @below {{no tiles can hold this op, so a thread computes each element on its own}}
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%places : memref<300xindex>) outs(%out : memref<300xf32>) {
  ^bb0(%at: index, %old: f32):
    %found = memref.load %table[%at] : memref<8xf32>
    linalg.yield %found : f32
  }
  linalg.exp ins(%out : memref<300xf32>) outs(%out : memref<300xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %functions = transform.heddle.launch_per_element %root : (!op) -> !op
    transform.annotate %functions "returned" : !op
    transform.yield
  }
}

// -----

// An index may divide, and a thread runs a reduction as a loop. A block is 4 of the chip's waves.
// CHECK-LABEL: func @divides
// CHECK:       gpu.launch_func {{.*}} threads in (%c256
// CHECK-LABEL: gpu.func @divides_kernel
// CHECK:       %[[SUM:.*]] = scf.for %{{.*}} to %c5{{.*}} iter_args
// CHECK:         arith.addf
// CHECK:       memref.store %[[SUM]]
func.func @divides(%x: memref<4x5xf32>, %sums: memref<8xf32>)
    attributes {heddle.target = "gfx942"} {
  // expected-remark @below {{no tiles can hold this op}}
  linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i floordiv 2, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : memref<4x5xf32>) outs(%sums : memref<8xf32>) {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.launch_per_element %root : (!op) -> ()
    transform.yield
  }
}

// -----

// An op with no output, such as a scatter, may store for itself.
// CHECK-LABEL: gpu.func @scatter_kernel
// CHECK:       %[[AT:.*]] = memref.load
// CHECK:       memref.store %{{.*}}[%[[AT]]]
func.func @scatter(%places: memref<4xindex>, %out: memref<8xf32>, %one: f32) {
  // expected-remark @below {{no tiles can hold this op}}
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%places : memref<4xindex>) {
  ^bb0(%at: index):
    memref.store %one, %out[%at] : memref<8xf32>
    linalg.yield
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.launch_per_element %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Nothing is launched while an op waits for a later schedule.
// CHECK-LABEL: func @later
// CHECK-NEXT:  linalg.generic
func.func @later(%x: memref<4xf32>, %out: memref<8xf32>) {
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%x : memref<4xf32>) outs(%out : memref<8xf32>) {
  ^bb0(%new: f32, %old: f32):
    linalg.yield %new : f32
  }
  linalg.exp {heddle.later} ins(%out : memref<8xf32>) outs(%out : memref<8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %functions = transform.heddle.launch_per_element %root : (!op) -> !op
    %count = transform.num_associations %functions : (!op) -> !transform.param<i64>
    // expected-remark @below {{returns 0 : i64}}
    transform.debug.emit_param_as_remark %count, "returns" : !transform.param<i64>
    transform.yield
  }
}
