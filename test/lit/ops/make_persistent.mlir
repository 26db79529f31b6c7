// RUN: %interpret %s | FileCheck %s

// By default, the host asks the device for its number of multiprocessors.
// CHECK-LABEL: func @default
// CHECK:       %[[COUNT:.*]] = call @heddle_multiprocessors()
// CHECK-NEXT:  tile.kernel "default" blocks(%arg0) resident(%[[COUNT]])
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @default(%n: index) {
    tile.kernel "default" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.make_persistent %root : (!op) -> ()
    transform.yield
  }
}

// -----

// blocks fixes the number.
// CHECK-LABEL: func @fixed
// CHECK:       %[[COUNT:.*]] = arith.constant 2 : index
// CHECK-NEXT:  tile.kernel "fixed" blocks(%arg0) resident(%[[COUNT]])
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @fixed(%n: index) {
    tile.kernel "fixed" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.make_persistent %root blocks = 2 : (!op) -> ()
    transform.yield
  }
}

// -----

// The number may be a param, and 0 asks the device too.
// CHECK-LABEL: func @param
// CHECK:       %[[COUNT:.*]] = call @heddle_multiprocessors()
// CHECK-NEXT:  resident(%[[COUNT]])
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @param(%n: index) {
    tile.kernel "param" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %blocks = transform.param.constant 0 : i64 -> !transform.any_param
    transform.heddle.make_persistent %root blocks = %blocks : (!op, !transform.any_param) -> ()
    transform.yield
  }
}

// -----

// The number is negative.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index) {
    // expected-error @below {{a grid cannot have -1 blocks}}
    // expected-note @below {{0 gives one to each multiprocessor}}
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.make_persistent}}
    transform.heddle.make_persistent %root blocks = -1 : (!op) -> ()
    transform.yield
  }
}

// -----

// The number is 2^31.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index) {
    // expected-error @below {{a grid cannot have 2147483648 blocks}}
    // expected-note @below {{0 gives one to each multiprocessor}}
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.make_persistent}}
    transform.heddle.make_persistent %root blocks = 2147483648 : (!op) -> ()
    transform.yield
  }
}

// -----

// The param is no integer.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %square = arith.muli %block, %block : index
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{this param must hold one integer, or one for each target}}
    %blocks = transform.param.constant 2.0 : f32 -> !transform.any_param
    // expected-note @below {{refused by heddle.make_persistent}}
    transform.heddle.make_persistent %root blocks = %blocks : (!op, !transform.any_param) -> ()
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
    // expected-note @below {{refused by heddle.make_persistent}}
    transform.heddle.make_persistent %root : (!op) -> ()
    transform.yield
  }
}
