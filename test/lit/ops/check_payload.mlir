// RUN: %interpret %s | FileCheck %s

// Valid IR passes, unchanged.
// CHECK-LABEL: func @valid() {
// CHECK-NEXT:  return
func.func @valid() {
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.heddle.check_payload after "nothing"
    transform.yield
  }
}

// -----

// Invalid IR names the step, and cannot be suppressed. Upstream's annotate checks nothing.
// expected-error @below {{expected 'gpu.container_module' attribute to be attached to 'builtin.module'}}
func.func @invalid() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.annotate %func "gpu.container_module" : !op
    transform.sequence %root : !op failures(suppress) {
    ^bb0(%inner: !op):
      // expected-error @below {{the annotation left invalid IR}}
      transform.heddle.check_payload after "the annotation"
    }
    transform.yield
  }
}
