// RUN: %interpret %s | FileCheck %s
// RUN: heddle apply %s --time-steps 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=STEPS --input-file=%t

// With or without a target, it changes no payload and consumes no handle.
// CHECK-LABEL: func @unchanged
// CHECK-SAME:  attributes {after}
// CHECK-NEXT:  return
func.func @unchanged() {
  return
}

// The tool does not count it as a step.
// STEPS-NOT: heddle.begin_step
// STEPS:     transform.annotate
// STEPS-NOT: heddle.begin_step
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.begin_step {}
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.heddle.begin_step %func : !op
    transform.annotate %func "after" : !op
    transform.yield
  }
}
