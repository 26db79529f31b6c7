// As matmul_wgmma_persistent, but the tiles of a last wave that would be part
// empty are shared along K among all blocks. A second kernel adds their parts.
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
    %blocks = transform.tune.knob<"blocks"> = 0 from options = [0, 1, 2, 4, 8, 64, 128] -> !n
    %whole, %matmul = transform.include @find_products failures(propagate) (%root) : (!op) -> (!op, !op)
    %tiles = transform.include @tile_one_variant failures(propagate)
        (%matmul, %m, %n, %k, %warps, %cluster) : (!op, !n, !n, !n, !n, !n) -> !op
    %merge = transform.heddle.stream_k failures(suppress) %tiles blocks = %blocks
    transform.include @finish_lone_kernels failures(propagate) (%merge) : (!op) -> ()
    %kernel = transform.heddle.specialize_alignment %tiles
    transform.include @launch_elementwise failures(propagate) (%whole) : (!op) -> ()
    transform.include @matmul_wgmma_persistent_products failures(propagate) (%kernel) : (!op) -> ()
    transform.include @matmul_wgmma_persistent_copies failures(propagate) (%kernel) : (!op) -> ()
    transform.include @finish_warpgroups failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
