// For mlir-opt's --no-implicit-module: a function alone, which holds its schedule.
func.func @alone(%one: index) {
  // expected-error @below {{this kernel has no module to be outlined into}}
  tile.kernel "k" blocks(%one) warps(1) { ^bb0(%block: index): }
  builtin.module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%root: !transform.any_op) {
      // expected-note @below {{refused by heddle.distribute}}
      transform.heddle.distribute %root : (!transform.any_op) -> ()
      transform.yield
    }
  }
  return
}
