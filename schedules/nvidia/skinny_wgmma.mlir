// A matmul of few rows and wide weights, which only has to read those. Narrow
// tiles give every multiprocessor one, and a deep ring keeps its reads in flight.
!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 64 from options = [64, 128] -> !n
    %n = transform.tune.knob<"tile_n"> = 64 from options = [16, 32, 64, 128] -> !n
    %k = transform.tune.knob<"tile_k"> = 64 from options = [32, 64, 128, 256] -> !n
    %warps = transform.tune.knob<"warps"> = 4 from options = [4, 8] -> !n
    %cluster = transform.tune.knob<"cluster"> = 2 from options = [1, 2] -> !n
    %kernel = transform.include @tile_matmuls_for_clusters failures(propagate)
        (%root, %m, %n, %k, %warps, %cluster) : (!op, !n, !n, !n, !n, !n) -> !op
    transform.include @matmul_wgmma_specialized_products failures(propagate) (%kernel) : (!op) -> ()
    transform.include @matmul_wgmma_specialized_copies failures(propagate) (%kernel) : (!op) -> ()
    %others = transform.heddle.compute "sub" [%cluster, 1]
    transform.heddle.form_clusters failures(suppress) %kernel enable = %others
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
