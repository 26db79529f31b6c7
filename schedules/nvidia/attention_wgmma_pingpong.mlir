// As attention_wgmma, but the matrix unit need not wait for the softmax. One
// tile's softmax runs under the last tile's second product, and under the other
// warpgroups' products. Blocks stay for many tiles.
!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 128 from options = [128, 192, 256] -> !n
    %n = transform.tune.knob<"tile_n"> = 128 from options = [16, 32, 48, 64, 96, 128, 192, 256] -> !n
    %warps = transform.tune.knob<"warps"> = 8 from options = [4, 8, 16] -> !n
    %stages = transform.tune.knob<"stages"> = 3 from options = {min = 2, max = 8} -> !n
    %consumers = transform.tune.knob<"consumers"> = 0 from options = [0, 2, 3, 4] -> !n
    %delay = transform.tune.knob<"delay"> = true from options = [false, true] -> !n
    %blocks = transform.tune.knob<"blocks"> = 0 from options = [0, 1, 2, 4, 8, 64, 128] -> !n
    %kernel = transform.include @tile_attention failures(propagate) (%root, %m, %n, %warps)
        : (!op, !n, !n, !n) -> !op
    transform.heddle.rewrite_matmul_as_wgmma %kernel
    transform.heddle.rewrite_copy_as_tma failures(suppress) %kernel
    transform.heddle.create_async_groups %kernel {bypass_l1}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = %stages
    transform.heddle.specialize_warps failures(suppress) %kernel producer_registers = 24
    transform.heddle.make_persistent %kernel blocks = %blocks {zigzag}
    transform.heddle.overlap_epilogue %kernel
    transform.include @make_roles failures(propagate) (%kernel) : (!op) -> ()
    transform.heddle.delay failures(suppress) %kernel enable = %delay
    transform.heddle.peel_masks %kernel
    transform.heddle.split_consumer failures(suppress) %kernel consumers = %consumers
    transform.heddle.take_turns failures(suppress) %kernel
    transform.include @launch_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
