// A kernel for each op, fused with its neighbours, with no matrix units.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    transform.include @launch_elementwise failures(propagate) (%func) : (!op) -> ()
    %lone = transform.include @plain_kernels failures(propagate) (%func) : (!op) -> !op
    transform.include @finish_lone_kernels failures(propagate) (%lone) : (!op) -> ()
    transform.yield
  }
}
