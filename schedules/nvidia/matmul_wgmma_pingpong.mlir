// As matmul_wgmma_persistent, but each warpgroup has tiles of its own. They
// multiply in turn, so one's epilogue runs under another's products.
!op = !transform.any_op
!n = !transform.any_param
#columns = [8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152,
            160, 168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248, 256, 384, 512]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 128 from options = [64, 128, 192, 256, 320, 384, 512] -> !n
    %n = transform.tune.knob<"tile_n"> = 128 from options = #columns -> !n
    %k = transform.tune.knob<"tile_k"> = 64 from options = [8, 16, 24, 32, 48, 64, 80, 96, 128, 192, 256] -> !n
    %warps = transform.tune.knob<"warps"> = 4 from options = [4, 8] -> !n
    %cluster = transform.tune.knob<"cluster"> = 2 from options = [1, 2, 4, 8] -> !n
    %consumers = transform.tune.knob<"consumers"> = 2 from options = [2, 3, 4] -> !n
    %kernel = transform.include @tile_matmuls_for_clusters failures(propagate)
        (%root, %m, %n, %k, %warps, %cluster) : (!op, !n, !n, !n, !n, !n) -> !op
    transform.include @matmul_wgmma_persistent_products failures(propagate) (%kernel) : (!op) -> ()
    transform.include @matmul_wgmma_persistent_copies failures(propagate) (%kernel) : (!op) -> ()
    transform.include @make_roles failures(propagate) (%kernel) : (!op) -> ()
    transform.heddle.alternate_tiles failures(suppress) %kernel consumers = %consumers
    transform.include @launch_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
