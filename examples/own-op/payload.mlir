// heddle verify payload.mlir --load-dialect-plugin build/libOwnOp.so --stop-after 1
func.func @quarter(%x: f32) -> f32 {
  %four = arith.constant 4.0 : f32
  %y = arith.divf %x, %four : f32
  return %y : f32
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.own.divide_by_multiplying %root : !transform.any_op
    transform.yield
  }
}
