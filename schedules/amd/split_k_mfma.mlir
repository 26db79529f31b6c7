// A matmul with too few tiles to fill the card. Blocks share K as well, and a
// second kernel adds their sums in a fixed order, unless `atomic` is set.
!op = !transform.any_op
!n = !transform.any_param
#sides = [16, 32, 48, 64, 96, 128, 192, 256]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 64 from options = #sides -> !n
    %n = transform.tune.knob<"tile_n"> = 128 from options = #sides -> !n
    %k = transform.tune.knob<"tile_k"> = 64 from options = [8, 16, 32, 48, 64, 96, 128, 256] -> !n
    %warps = transform.tune.knob<"warps"> = 4 from options = [1, 2, 4, 8, 16] -> !n
    %kernel = transform.include @tile_split_matmuls failures(propagate) (%root, %m, %n, %k, %warps)
        : (!op, !n, !n, !n, !n) -> !op
    transform.include @matmul_mfma_products failures(propagate) (%kernel) : (!op) -> ()
    transform.include @matmul_mfma_copies failures(propagate) (%kernel) : (!op) -> ()
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
