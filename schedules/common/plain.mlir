// A kernel for each op, fused with its elementwise neighbours, and nothing more.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    transform.include @launch_elementwise failures(propagate) (%func) : (!op) -> ()
    transform.yield
  }
}
