// A convolution as a matmul, whose A is gathered from the image as it is copied:
// a row for each output pixel, and a column for each tap and channel.
!op = !transform.any_op
!n = !transform.any_param
#sides = [16, 32, 48, 64, 96, 128, 192, 256]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 128 from options = #sides -> !n
    %n = transform.tune.knob<"tile_n"> = 128 from options = #sides -> !n
    %k = transform.tune.knob<"tile_k"> = 32 from options = [8, 16, 32, 48, 64, 96, 128, 256] -> !n
    %warps = transform.tune.knob<"warps"> = 4 from options = [1, 2, 4, 8, 16] -> !n
    %kernel = transform.include @tile_matmuls failures(propagate) (%root, %m, %n, %k, %warps)
        : (!op, !n, !n, !n, !n) -> !op
    transform.include @matmul_mma_sync_products failures(propagate) (%kernel) : (!op) -> ()
    transform.include @matmul_mma_sync_copies failures(propagate) (%kernel) : (!op) -> ()
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
