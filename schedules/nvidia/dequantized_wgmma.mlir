// A matmul on Hopper whose weights are converted in registers. wgmma takes only
// its lhs from there, so this computes the transpose: tile_m counts the weights'
// columns, and tile_n the rows of the other input.
!op = !transform.any_op
!n = !transform.any_param
#sides = [16, 32, 48, 64, 96, 128, 192, 256]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 128 from options = [64, 128, 256] -> !n
    %n = transform.tune.knob<"tile_n"> = 256 from options = #sides -> !n
    %k = transform.tune.knob<"tile_k"> = 64 from options = [32, 64, 128, 256] -> !n
    %warps = transform.tune.knob<"warps"> = 8 from options = [4, 8, 16] -> !n
    %stages = transform.tune.knob<"stages"> = 4 from options = {min = 1, max = 8} -> !n
    %one = transform.param.constant 1 -> !n
    %whole, %matmul = transform.include @find_products failures(propagate) (%root) : (!op) -> (!op, !op)
    transform.heddle.swap_factors %matmul
    %kernel = transform.include @tile_products failures(propagate)
        (%matmul, %m, %n, %k, %warps, %one) : (!op, !n, !n, !n, !n, !n) -> !op
    transform.include @launch_elementwise failures(propagate) (%whole) : (!op) -> ()
    transform.heddle.compact_loads %kernel
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_wgmma %kernel
    transform.heddle.rewrite_copy_as_tma failures(suppress) %kernel
    transform.heddle.create_async_groups %kernel {bypass_l1}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = %stages
    transform.heddle.specialize_warps failures(suppress) %kernel
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
