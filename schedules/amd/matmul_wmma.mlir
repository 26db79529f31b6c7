// A matmul on RDNA's matrix units. Buffer loads bring the next tile into
// registers while the last one multiplies, and it is then written to LDS.
!op = !transform.any_op
!n = !transform.any_param
#sides = [16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256, 384, 512]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 128 from options = #sides -> !n
    %n = transform.tune.knob<"tile_n"> = 128 from options = #sides -> !n
    %k = transform.tune.knob<"tile_k"> = 32 from options = [4, 8, 16, 24, 32, 48, 64, 80, 96, 128, 192, 256] -> !n
    %warps = transform.tune.knob<"warps"> = 8 from options = [1, 2, 4, 8, 16] -> !n
    %kernel = transform.include @tile_matmuls failures(propagate) (%root, %m, %n, %k, %warps)
        : (!op, !n, !n, !n, !n) -> !op
    transform.include @matmul_wmma_products failures(propagate) (%kernel) : (!op) -> ()
    transform.include @matmul_wmma_copies failures(propagate) (%kernel) : (!op) -> ()
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence @matmul_wmma_products(%kernel: !op {transform.readonly}) {
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_wmma %kernel
    transform.yield
  }

  transform.named_sequence @matmul_wmma_copies(%kernel: !op {transform.readonly}) {
    %stages = transform.tune.knob<"stages"> = 2 from options = {min = 1, max = 8} -> !n
    transform.heddle.rewrite_copy_as_buffer_load %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = %stages
    transform.heddle.interleave_instructions %kernel
    transform.heddle.order_for_chiplets %kernel
    transform.yield
  }
}
