module attributes {transform.with_named_sequence} {
  transform.named_sequence @launch_elementwise(%function: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}
