// Attention in one kernel on Hopper. A warpgroup keeps 64 queries in registers,
// and wgmma takes them, and then their weights, from there. A producer warp has
// TMA fill one ring with keys and another with values.
!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 128 from options = [64, 128, 256] -> !n
    %n = transform.tune.knob<"tile_n"> = 128 from options = [16, 32, 48, 64, 96, 128, 192, 256] -> !n
    %warps = transform.tune.knob<"warps"> = 8 from options = [4, 8, 16] -> !n
    %stages = transform.tune.knob<"stages"> = 2 from options = {min = 1, max = 8} -> !n
    %kernel = transform.include @tile_attention failures(propagate) (%root, %m, %n, %warps)
        : (!op, !n, !n, !n) -> !op
    transform.heddle.rewrite_matmul_as_wgmma %kernel
    transform.heddle.rewrite_copy_as_tma failures(suppress) %kernel
    transform.heddle.create_async_groups %kernel {bypass_l1}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = %stages
    transform.heddle.specialize_warps failures(suppress) %kernel
    transform.heddle.peel_masks %kernel
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
