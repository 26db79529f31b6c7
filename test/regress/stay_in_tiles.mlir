// Replaces the catalogue's last stage by one that does not distribute, which keeps the goldens
// small. The simulator and the limits distribute for themselves.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @finish_kernels(%kernel: !transform.any_op {transform.consumed}) {
    transform.heddle.swizzle_shared %kernel : (!transform.any_op) -> ()
    transform.heddle.coalesce_stores %kernel : (!transform.any_op) -> ()
    transform.yield
  }

  transform.named_sequence @finish_warpgroups(%kernel: !transform.any_op {transform.consumed}) {
    transform.heddle.swizzle_shared %kernel : (!transform.any_op) -> ()
    transform.heddle.coalesce_stores %kernel : (!transform.any_op) -> ()
    transform.yield
  }
}
