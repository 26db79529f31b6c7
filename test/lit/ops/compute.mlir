// RUN: %interpret %s

// Each function is folded from the left.
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %sum = transform.heddle.compute "add" [1, 2, 3] : () -> !n
    // expected-remark @below {{sum 6 : i64}}
    transform.debug.emit_param_as_remark %sum, "sum" : !n
    %difference = transform.heddle.compute "sub" [10, 3, 2] : () -> !n
    // expected-remark @below {{difference 5 : i64}}
    transform.debug.emit_param_as_remark %difference, "difference" : !n
    %product = transform.heddle.compute "mul" [2, -3, 4] : () -> !n
    // expected-remark @below {{product -24 : i64}}
    transform.debug.emit_param_as_remark %product, "product" : !n
    %least = transform.heddle.compute "min" [7, 2, 9] : () -> !n
    // expected-remark @below {{least 2 : i64}}
    transform.debug.emit_param_as_remark %least, "least" : !n
    %most = transform.heddle.compute "max" [7, 9, 2] : () -> !n
    // expected-remark @below {{most 9 : i64}}
    transform.debug.emit_param_as_remark %most, "most" : !n
    transform.yield
  }
}

// -----

// Division rounds down, so a remainder has the divisor's sign; ceildiv rounds up.
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %floor = transform.heddle.compute "div" [-7, 2] : () -> !n
    // expected-remark @below {{floor -4 : i64}}
    transform.debug.emit_param_as_remark %floor, "floor" : !n
    %positive = transform.heddle.compute "rem" [-7, 2] : () -> !n
    // expected-remark @below {{positive 1 : i64}}
    transform.debug.emit_param_as_remark %positive, "positive" : !n
    %negative = transform.heddle.compute "rem" [7, -2] : () -> !n
    // expected-remark @below {{negative -1 : i64}}
    transform.debug.emit_param_as_remark %negative, "negative" : !n
    %ceiling = transform.heddle.compute "ceildiv" [7, 2] : () -> !n
    // expected-remark @below {{ceiling 4 : i64}}
    transform.debug.emit_param_as_remark %ceiling, "ceiling" : !n
    transform.yield
  }
}

// -----

// Params mix with integers, and `true` is 1.
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %narrow = transform.param.constant -5 : i8 -> !n
    %flag = transform.param.constant true -> !n
    %mixed = transform.heddle.compute "sub" [%narrow, 10, %flag] : (!n, !n) -> !n
    // expected-remark @below {{mixed -16 : i64}}
    transform.debug.emit_param_as_remark %mixed, "mixed" : !n
    transform.yield
  }
}

// -----

// One number is too few.
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    // expected-error @below {{compute takes two numbers or more}}
    // expected-note @below {{refused by heddle.compute}}
    transform.heddle.compute "add" [1] : () -> !n
    transform.yield
  }
}

// -----

// An unknown function is answered with the known ones.
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    // expected-error @below {{'pow' is not one of add, sub, mul, div, ceildiv, rem, min, max}}
    // expected-note @below {{refused by heddle.compute}}
    transform.heddle.compute "pow" [1, 2] : () -> !n
    transform.yield
  }
}

// -----

// Division by zero.
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    // expected-error @below {{div of 1 and 0 divides by zero}}
    // expected-note @below {{refused by heddle.compute}}
    transform.heddle.compute "div" [1, 0] : () -> !n
    transform.yield
  }
}

// -----

// A product that overflows.
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    // expected-error @below {{mul of 4611686018427387904 and 2 overflows}}
    // expected-note @below {{refused by heddle.compute}}
    transform.heddle.compute "mul" [4611686018427387904, 2] : () -> !n
    transform.yield
  }
}

// -----

// The one quotient that overflows.
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %least = transform.heddle.compute "sub" [-9223372036854775807, 1] : () -> !n
    // expected-error @below {{div of -9223372036854775808 and -1 overflows}}
    // expected-note @below {{refused by heddle.compute}}
    transform.heddle.compute "div" [%least, -1] : (!n) -> !n
    transform.yield
  }
}

// -----

// The least integer marks a param's place in the list, so it cannot be written.
!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{a number here must be above -2^63}}
    transform.heddle.compute "add" [-9223372036854775808, 1] : () -> !n
    transform.yield
  }
}

// -----

// An unsigned param keeps its value.
!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %byte = transform.param.constant 200 : ui8 -> !n
    %sum = transform.heddle.compute "add" [%byte, 1] : (!n) -> !n
    // expected-remark @below {{201 : i64}}
    transform.debug.emit_param_as_remark %sum : !n
    transform.yield
  }
}

// -----

// A param of several numbers gives as many results.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %one = transform.param.constant 16 -> !transform.any_param
    %two = transform.param.constant 32 -> !transform.any_param
    %both = transform.merge_handles %one, %two : !transform.any_param
    %sums = transform.heddle.compute "add" [%both, %one, 1]
    // expected-remark @below {{33 : i64, 49 : i64}}
    transform.debug.emit_param_as_remark %sums : !transform.any_param
    transform.yield
  }
}

// -----

// Two such params must be equally long.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %one = transform.param.constant 16 -> !transform.any_param
    %two = transform.param.constant 32 -> !transform.any_param
    // expected-error @below {{this param must hold one integer}}
    %both = transform.merge_handles %one, %two : !transform.any_param
    %three = transform.merge_handles %both, %one : !transform.any_param
    // expected-note @below {{refused by heddle.compute}}
    transform.heddle.compute "add" [%both, %three]
    transform.yield
  }
}

// -----

// A param must hold integers.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    // expected-error @below {{this param must hold one integer}}
    %half = transform.param.constant 0.5 -> !transform.any_param
    // expected-note @below {{refused by heddle.compute}}
    transform.heddle.compute "add" [%half, 1]
    transform.yield
  }
}

// -----

// No products give no numbers, which suit an empty target.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %none = transform.heddle.match_unscheduled %root
    %rows = transform.heddle.problem_info %none "m"
    %m = transform.heddle.compute "min" [%rows, 64]
    transform.heddle.tile_to_blocks %none [%m, 64]
    transform.yield
  }
}

// -----

// Rounding to a power, which is at least 1.

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %up = transform.heddle.compute "ceil_power" [100, 2]
    %down = transform.heddle.compute "floor_power" [100, 3]
    %exact = transform.heddle.compute "ceil_power" [64, 2]
    %least = transform.heddle.compute "floor_power" [0, 2]
    %all = transform.merge_handles %up, %down, %exact, %least : !transform.any_param
    // expected-remark @below {{powers 128 : i64, 81 : i64, 64 : i64, 1 : i64}}
    transform.debug.emit_param_as_remark %all, "powers" : !transform.any_param
    transform.yield
  }
}
