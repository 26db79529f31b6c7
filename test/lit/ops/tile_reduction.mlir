// RUN: %interpret %s | FileCheck %s
// RUN: sed 's/STEP/tile_reduction %root [%n] : (!op, !n) -> ()/' %S/Inputs/bad-param.mlir | %interpret
// RUN: sed 's/STEP/tile_reduction %op [8] : (!op) -> ()/' %S/Inputs/no-tile-form.mlir | %interpret
// RUN: sed 's/STEP/tile_reduction %op [8] : (!op) -> ()/' %S/Inputs/not-flat.mlir | %interpret
// RUN: sed 's/STEP/tile_reduction %op [8] : (!op) -> ()/' %S/Inputs/not-tileable.mlir | %interpret

// The loop is returned, and a handle to the product follows it into the loop.
// CHECK-LABEL: func @even
// CHECK:       scf.for %[[K:.*]] = %c0 to %c64 step %c32 {
// CHECK:       memref.subview %arg0[0, %[[K]]] [8, 32]
// CHECK:       memref.subview %arg1[%[[K]], 0] [32, 16]
// CHECK:       linalg.matmul {followed}
// CHECK-NEXT:  } {returned}
func.func @even(%a: memref<8x64xf32>, %b: memref<64x16xf32>, %c: memref<8x16xf32>) {
  linalg.matmul ins(%a, %b : memref<8x64xf32>, memref<64x16xf32>) outs(%c : memref<8x16xf32>)
  return
}

// The last step of a ragged K is cut short.
// CHECK-LABEL: func @ragged
// CHECK:       %[[DEPTH:.*]] = affine.min
// CHECK:       memref.subview %arg0[0, %{{.*}}] [8, %[[DEPTH]]]
func.func @ragged(%a: memref<8x70xf32>, %b: memref<70x16xf32>, %c: memref<8x16xf32>) {
  linalg.matmul ins(%a, %b : memref<8x70xf32>, memref<70x16xf32>) outs(%c : memref<8x16xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %loops = transform.heddle.tile_reduction %root [32] : (!op) -> !op
    transform.annotate %op "followed" : !op
    transform.annotate %loops "returned" : !op
    transform.yield
  }
}

// -----

// With `if_any`, a target may hold no reduction. One that is no contraction is tiled too.
// CHECK-LABEL: func @elementwise
// CHECK-NEXT:  linalg.exp
func.func @elementwise(%x: memref<8xf32>) {
  linalg.exp ins(%x : memref<8xf32>) outs(%x : memref<8xf32>)
  return
}
// CHECK-LABEL: func @sum
// CHECK:       scf.for %{{.*}} to %c8 step %c1 {
// CHECK:       linalg.reduce
func.func @sum(%x: memref<8xf32>, %total: memref<f32>) {
  linalg.reduce { arith.addf } ins(%x : memref<8xf32>) outs(%total : memref<f32>) dimensions = [0]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %loops = transform.heddle.tile_reduction %func [1] {if_any} : (!op) -> !op
    %count = transform.num_associations %loops : (!op) -> !transform.param<i64>
    // expected-remark @below {{returns 1 : i64}}
    transform.debug.emit_param_as_remark %count, "returns" : !transform.param<i64>
    transform.yield
  }
}

// -----

// Without it, such a target is refused.
// expected-error @below {{this 'func.func' holds no contraction}}
func.func @no_reduction(%x: memref<8xf32>) {
  linalg.exp ins(%x : memref<8xf32>) outs(%x : memref<8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_reduction}}
    transform.heddle.tile_reduction %func [8] : (!op) -> ()
    transform.yield
  }
}

// -----

// Too many tile sizes.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{3 tile sizes were given; this step takes 1}}
    // expected-note @below {{refused by heddle.tile_reduction}}
    transform.heddle.tile_reduction %root [8, 8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A static size of 0.
func.func @empty(%x: memref<0xf32>, %total: memref<f32>) {
  // expected-error @below {{this op has a static size of 0, so nothing to tile}}
  // expected-note @below {{a dynamic size may be 0}}
  linalg.dot ins(%x, %x : memref<0xf32>, memref<0xf32>) outs(%total : memref<f32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.tile_reduction}}
    transform.heddle.tile_reduction %root [8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A step of 0.
func.func @no_step(%x: memref<8xf32>, %total: memref<f32>) {
  // expected-error @below {{a tile's side cannot be 0; it takes 1 to 16384}}
  linalg.dot ins(%x, %x : memref<8xf32>, memref<8xf32>) outs(%total : memref<f32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.tile_reduction}}
    transform.heddle.tile_reduction %root [0] : (!op) -> ()
    transform.yield
  }
}

// -----

// A target and one inside it cannot each have their own size.
func.func @f(%a: memref<32x64xf16>, %b: memref<64x64xf16>, %c: memref<32x64xf32>) {
  // expected-error @below {{this target is inside another}}
  linalg.matmul ins(%a, %b : memref<32x64xf16>, memref<64x64xf16>) outs(%c : memref<32x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %one = transform.param.constant 16 -> !transform.any_param
    %two = transform.param.constant 32 -> !transform.any_param
    %both = transform.merge_handles %one, %two : !transform.any_param
    %matmul = transform.heddle.match_contraction %root
    %nested = transform.merge_handles %root, %matmul : !transform.any_op
    // expected-note @below {{refused by heddle.tile_reduction}}
    transform.heddle.tile_reduction %nested [%both]
    transform.yield
  }
}

// -----

// A second cut cannot be longer than the first.
func.func @f(%a: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{K is already cut into 16, which is less than 32}}
  linalg.matmul ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 32]
    transform.heddle.tile_reduction %grid [16]
    // expected-note @below {{refused by heddle.tile_reduction}}
    transform.heddle.tile_reduction %grid [32]
    transform.yield
  }
}
