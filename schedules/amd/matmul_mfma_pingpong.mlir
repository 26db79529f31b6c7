// As matmul_mfma, but with two waves on each SIMD that take turns: one multiplies
// while the other reads its next fragments and copies the next tile.
!op = !transform.any_op
!n = !transform.any_param
#sides = [32, 64, 96, 128, 160, 192, 224, 256]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 256 from options = #sides -> !n
    %n = transform.tune.knob<"tile_n"> = 256 from options = #sides -> !n
    %k = transform.tune.knob<"tile_k"> = 32 from options = [16, 32, 64, 128] -> !n
    %warps = transform.tune.knob<"warps"> = 8 from options = [8] -> !n
    %stages = transform.tune.knob<"stages"> = 3 from options = {min = 1, max = 4} -> !n
    %kernel = transform.include @tile_matmuls failures(propagate) (%root, %m, %n, %k, %warps)
        : (!op, !n, !n, !n, !n) -> !op
    transform.include @matmul_mfma_products failures(propagate) (%kernel) : (!op) -> ()
    transform.heddle.rewrite_copy_as_buffer_load %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = %stages
    transform.heddle.stagger_waves %kernel
    transform.heddle.order_for_chiplets %kernel
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
