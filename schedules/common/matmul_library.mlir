// Each matmul as a call of cuBLAS or rocBLAS, and a plain kernel for the rest.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    %whole = transform.include @find_functions failures(propagate) (%func) : (!op) -> !op
    %found = transform.heddle.match_contraction %func
    %matmul = transform.heddle.flatten_loops %found
    transform.heddle.rewrite_matmul_as_library_call %matmul
    transform.include @launch_elementwise failures(propagate) (%whole) : (!op) -> ()
    transform.yield
  }
}
