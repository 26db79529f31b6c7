!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    transform.debug.emit_remark_at %matmul, "found a product" : !op
    %generic = transform.structured.generalize %matmul : (!op) -> !op
    transform.yield
  }
}
