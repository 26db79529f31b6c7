// RUN: %interpret %s | FileCheck %s

// Each option leaves out one kind of op. What a grid holds is never returned.
// CHECK-LABEL: func @options
func.func @options(%a: memref<8x8xf32>, %row: memref<8xf32>, %zero: f32) {
  // CHECK:       linalg.fill {all, both, except_vectors, tileable}
  linalg.fill ins(%zero : f32) outs(%a : memref<8x8xf32>)
  // CHECK:       linalg.fill {all, tileable}
  linalg.fill ins(%zero : f32) outs(%row : memref<8xf32>)
  // CHECK:       linalg.generic {{.*}} {all, except_vectors}
  linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j floordiv 2)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%row : memref<8xf32>) outs(%a : memref<8x8xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  scf.forall (%block) in (1) {
    // CHECK:       linalg.fill ins
    linalg.fill ins(%zero : f32) outs(%a : memref<8x8xf32>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %all = transform.heddle.match_unscheduled %root : (!op) -> !op
    transform.annotate %all "all" : !op
    %tileable = transform.heddle.match_unscheduled %root {tileable} : (!op) -> !op
    transform.annotate %tileable "tileable" : !op
    %matrices = transform.heddle.match_unscheduled %root {except_vectors} : (!op) -> !op
    transform.annotate %matrices "except_vectors" : !op
    %both = transform.heddle.match_unscheduled %root {tileable, except_vectors} : (!op) -> !op
    transform.annotate %both "both" : !op
    transform.yield
  }
}

// -----

// A reduction or a softmax gets a remark, even with one loop. Split-K's sum of parts gets none.
func.func @reductions(%a: memref<8xf32>, %b: memref<8xf32>, %total: memref<f32>) {
  // expected-remark @below {{no schedule has taken this reduction, so it gets a plain kernel}}
  linalg.dot ins(%a, %b : memref<8xf32>, memref<8xf32>) outs(%total : memref<f32>)
  // expected-remark @below {{no schedule has taken this reduction, so it gets a plain kernel}}
  linalg.softmax dimension(0) ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  linalg.dot {heddle.parts} ins(%a, %b : memref<8xf32>, memref<8xf32>) outs(%total : memref<f32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.heddle.match_unscheduled %root {except_vectors} : (!op) -> !op
    %count = transform.num_associations %ops : (!op) -> !transform.param<i64>
    // expected-remark @below {{returns 3 : i64}}
    transform.debug.emit_param_as_remark %count, "returns" : !transform.param<i64>
    transform.yield
  }
}

// -----

// Nothing is returned while an op waits for a later schedule, which may fuse the others.
func.func @later(%a: memref<8x8xf32>, %c: memref<8x8xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%c : memref<8x8xf32>)
  linalg.matmul {heddle.later} ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>)
      outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.heddle.match_unscheduled %root : (!op) -> !op
    %count = transform.num_associations %ops : (!op) -> !transform.param<i64>
    // expected-remark @below {{returns 0 : i64}}
    transform.debug.emit_param_as_remark %count, "returns" : !transform.param<i64>
    transform.yield
  }
}

// -----

// A target with no linalg is not refused.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.heddle.match_unscheduled %root : (!op) -> !op
    %count = transform.num_associations %ops : (!op) -> !transform.param<i64>
    // expected-remark @below {{returns 0 : i64}}
    transform.debug.emit_param_as_remark %count, "returns" : !transform.param<i64>
    transform.yield
  }
}
