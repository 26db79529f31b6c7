!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %generic = transform.structured.generalize %matmul : (!op) -> !op
    %multiply = transform.structured.match ops{["arith.mulf"]} in %generic : (!op) -> !op
    transform.print %multiply : !op
    transform.yield
  }
}
