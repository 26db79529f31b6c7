!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %generic = transform.structured.generalize %matmul : (!op) -> !op
    transform.debug.emit_remark_at %matmul, "is it still here?" : !op
    transform.yield
  }
}
