// As matmul_wgmma_specialized, but blocks stay for many tiles, and a cluster shares its loads of B.
!op = !transform.any_op
!n = !transform.any_param
#columns = [8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152,
            160, 168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248, 256, 384, 512]
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 128 from options = [64, 128, 192, 256, 320, 384, 512] -> !n
    %n = transform.tune.knob<"tile_n"> = 256 from options = #columns -> !n
    %k = transform.tune.knob<"tile_k"> = 64 from options = [8, 16, 24, 32, 48, 64, 80, 96, 128, 192, 256] -> !n
    %warps = transform.tune.knob<"warps"> = 8 from options = [4, 8, 16, 32] -> !n
    %cluster = transform.tune.knob<"cluster"> = 2 from options = [1, 2, 4, 8] -> !n
    %kernel = transform.include @tile_matmuls_for_clusters failures(propagate)
        (%root, %m, %n, %k, %warps, %cluster) : (!op, !n, !n, !n, !n, !n) -> !op
    transform.include @matmul_wgmma_persistent_products failures(propagate) (%kernel) : (!op) -> ()
    transform.include @matmul_wgmma_persistent_copies failures(propagate) (%kernel) : (!op) -> ()
    transform.include @finish_warpgroups failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
  transform.named_sequence @matmul_wgmma_persistent_products(%kernel: !op {transform.readonly}) {
    %tf32 = transform.tune.knob<"tf32"> = false from options = [false, true] -> !n
    %fast = transform.tune.knob<"fast_sums"> = false from options = [false, true] -> !n
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_wgmma %kernel tf32 = %tf32 fast_sums = %fast
    transform.yield
  }
  transform.named_sequence @matmul_wgmma_persistent_copies(%kernel: !op {transform.readonly}) {
    %stages = transform.tune.knob<"stages"> = 4 from options = {min = 1, max = 16} -> !n
    %blocks = transform.tune.knob<"blocks"> = 0 from options = [0, 1, 2, 4, 8, 64, 128] -> !n
    transform.heddle.rewrite_copy_as_tma failures(suppress) %kernel
    transform.heddle.create_async_groups %kernel {bypass_l1}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = %stages
    transform.heddle.specialize_warps failures(suppress) %kernel
    transform.heddle.form_clusters failures(suppress) %kernel
    transform.heddle.make_persistent %kernel blocks = %blocks
    transform.heddle.overlap_epilogue %kernel
    transform.yield
  }
}
