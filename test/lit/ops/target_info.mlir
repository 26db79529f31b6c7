// RUN: %interpret %s
// RUN: sed 's/STEP/target_info %func "registers" : (!op) -> !transform.any_param/' %S/Inputs/bad-target.mlir | %interpret

// Every key, of sm_80, which is assumed where no target is recorded.
!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %lanes = transform.heddle.target_info %root "wave_size" : (!op) -> !n
    // expected-remark @below {{lanes 32 : i64}}
    transform.debug.emit_param_as_remark %lanes, "lanes" : !n
    %bytes = transform.heddle.target_info %root "shared_bytes" : (!op) -> !n
    // expected-remark @below {{bytes 166912 : i64}}
    transform.debug.emit_param_as_remark %bytes, "bytes" : !n
    %registers = transform.heddle.target_info %root "registers" : (!op) -> !n
    // expected-remark @below {{registers 255 : i64}}
    transform.debug.emit_param_as_remark %registers, "registers" : !n
    %multiprocessors = transform.heddle.target_info %root "multiprocessors" : (!op) -> !n
    // expected-remark @below {{multiprocessors 108 : i64}}
    transform.debug.emit_param_as_remark %multiprocessors, "multiprocessors" : !n
    %version = transform.heddle.target_info %root "sm_version" : (!op) -> !n
    // expected-remark @below {{version 80 : i64}}
    transform.debug.emit_param_as_remark %version, "version" : !n
    transform.yield
  }
}

// -----

// The nearest target around the op counts, and an AMD chip has no sm_version.
module attributes {heddle.target = "sm_90a"} {
  func.func @f() attributes {heddle.target = "gfx942"} {
    return
  }
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    %lanes = transform.heddle.target_info %op "wave_size" : (!op) -> !n
    // expected-remark @below {{lanes 64 : i64}}
    transform.debug.emit_param_as_remark %lanes, "lanes" : !n
    %bytes = transform.heddle.target_info %op "shared_bytes" : (!op) -> !n
    // expected-remark @below {{bytes 65536 : i64}}
    transform.debug.emit_param_as_remark %bytes, "bytes" : !n
    %version = transform.heddle.target_info %op "sm_version" : (!op) -> !n
    // expected-remark @below {{version 0 : i64}}
    transform.debug.emit_param_as_remark %version, "version" : !n
    transform.yield
  }
}

// -----

// An empty handle.
!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{this handle is empty, so it has no target}}
    // expected-note @below {{refused by heddle.target_info}}
    transform.heddle.target_info %func "wave_size" : (!op) -> !n
    transform.yield
  }
}

// -----

// An unknown key is answered with the known ones.
!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{'banks' is not one of wave_size, shared_bytes, registers, multiprocessors, sm_version}}
    // expected-note @below {{refused by heddle.target_info}}
    transform.heddle.target_info %root "banks" : (!op) -> !n
    transform.yield
  }
}

// -----

// The handle's ops are for two chips.
func.func private @f() attributes {heddle.target = "sm_80"}
// expected-error @below {{this op is for gfx942, and the handle's first is for sm_80}}
func.func private @g() attributes {heddle.target = "gfx942"}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %both = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.target_info}}
    transform.heddle.target_info %both "wave_size" : (!op) -> !n
    transform.yield
  }
}
