// RUN: %interpret %s | FileCheck %s

// Of 21 tiles, each of gfx942's 8 chiplets gets a run of 2, and the first 5 get one more.
// CHECK-LABEL: func @own_number
// CHECK:       ^bb0(%[[BLOCK:.*]]: index):
// CHECK-DAG:   %[[B:.*]] = arith.index_castui %[[BLOCK]] : index to i32
// CHECK-DAG:   %[[CHIPLET:.*]] = arith.remui %[[B]], %c8_i32
// CHECK-DAG:   %[[RUNS:.*]] = arith.muli %[[CHIPLET]], %c2_i32
// CHECK-DAG:   %[[EXTRA:.*]] = arith.minui %[[CHIPLET]], %c5_i32
// CHECK-DAG:   %[[FIRST:.*]] = arith.addi %[[RUNS]], %[[EXTRA]]
// CHECK-DAG:   %[[TURN:.*]] = arith.divui %[[B]], %c8_i32
// CHECK:       %[[SUM:.*]] = arith.addi %[[FIRST]], %[[TURN]]
// CHECK-NEXT:  %[[TILE:.*]] = arith.index_castui %[[SUM]]
// CHECK-NEXT:  arith.muli %[[TILE]], %[[TILE]]
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @own_number() {
    %blocks = arith.constant 21 : index
    tile.kernel "own_number" blocks(%blocks) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.order_for_chiplets %root : (!op) -> ()
    transform.yield
  }
}

// -----

// chiplets replaces the chip's own number.
// CHECK-LABEL: func @three
// CHECK:       arith.remui %{{.*}}, %c3_i32
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @three() {
    %blocks = arith.constant 21 : index
    tile.kernel "three" blocks(%blocks) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.order_for_chiplets %root chiplets = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// 0 asks for the chip's own number; gfx90a has one chiplet, so nothing changes.
// CHECK-LABEL: func @one
// CHECK:       ^bb0(%[[BLOCK:.*]]: index):
// CHECK-NEXT:  arith.muli %[[BLOCK]], %[[BLOCK]]
!op = !transform.any_op
module attributes {heddle.target = "gfx90a", transform.with_named_sequence} {
  func.func @one() {
    %blocks = arith.constant 21 : index
    tile.kernel "one" blocks(%blocks) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.order_for_chiplets %root chiplets = 0 : (!op) -> ()
    transform.yield
  }
}

// -----

// The number is negative.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f() {
    %blocks = arith.constant 21 : index
    // expected-error @below {{a chip cannot have -1 chiplets}}
    // expected-note @below {{0 takes the chip's own number}}
    tile.kernel "f" blocks(%blocks) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.order_for_chiplets}}
    transform.heddle.order_for_chiplets %root chiplets = -1 : (!op) -> ()
    transform.yield
  }
}

// -----

// The number is above 1024.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f() {
    %blocks = arith.constant 21 : index
    // expected-error @below {{a chip cannot have 1025 chiplets}}
    // expected-note @below {{0 takes the chip's own number}}
    tile.kernel "f" blocks(%blocks) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.order_for_chiplets}}
    transform.heddle.order_for_chiplets %root chiplets = 1025 : (!op) -> ()
    transform.yield
  }
}

// -----

// The chip must be named by a string.
!op = !transform.any_op
// expected-error @below {{heddle.target must be a string, such as "sm_80"}}
module attributes {heddle.target = 942, transform.with_named_sequence} {
  func.func @f() {
    %blocks = arith.constant 21 : index
    tile.kernel "f" blocks(%blocks) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.order_for_chiplets}}
    transform.heddle.order_for_chiplets %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The target holds no kernel.
!op = !transform.any_op
// expected-error @below {{this 'builtin.module' holds no tile.kernel; to_tiles makes those from linalg}}
module attributes {transform.with_named_sequence} {
  func.func @f() {
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.order_for_chiplets}}
    transform.heddle.order_for_chiplets %root : (!op) -> ()
    transform.yield
  }
}
