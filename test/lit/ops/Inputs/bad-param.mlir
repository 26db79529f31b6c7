// For the steps that take numbers. A test's RUN line puts its own step in the schedules.

// A param of two numbers.
!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %one = transform.param.constant 16 -> !n
    %n = transform.merge_handles %one, %one : !n
    // expected-error @below {{a param holds 2 numbers and the target}}
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// A param that is no integer.
!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{this param must hold one integer, or one for each target}}
    %n = transform.param.constant 1.5 -> !n
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// A param that does not fit 64 bits.
!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{this param must hold one integer, or one for each target}}
    %n = transform.param.constant 18446744073709551616 : i128 -> !n
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}
