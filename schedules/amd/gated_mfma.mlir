// The two products of a gated MLP in one kernel, with MFMA. Each has a
// tile half as wide as a lone product's, and their sums meet in registers.
!op = !transform.any_op
!n = !transform.any_param
#sides = [32, 64, 96, 128, 192, 256]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 128 from options = #sides -> !n
    %n = transform.tune.knob<"tile_n"> = 64 from options = #sides -> !n
    %k = transform.tune.knob<"tile_k"> = 64 from options = [16, 32, 64, 128] -> !n
    %warps = transform.tune.knob<"warps"> = 4 from options = [1, 2, 4, 8, 16] -> !n
    %kernel = transform.include @tile_siblings failures(propagate) (%root, %m, %n, %k, %warps)
        : (!op, !n, !n, !n, !n) -> !op
    transform.include @matmul_mfma_products failures(propagate) (%kernel) : (!op) -> ()
    transform.include @matmul_mfma_copies failures(propagate) (%kernel) : (!op) -> ()
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
