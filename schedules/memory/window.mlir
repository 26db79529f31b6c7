// Pooling and depthwise convolution. A thread keeps a few neighbouring results,
// and takes them through the window one tap at a time.
!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %size = transform.tune.knob<"block_elements"> = 4096 from options = [1024, 2048, 4096, 8192, 16384] -> !n
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    transform.include @launch_functions failures(propagate) (%func, %size) : (!op, !n) -> ()
    %lone = transform.include @window_kernels failures(propagate) (%func, %size) : (!op, !n) -> !op
    transform.include @finish_lone_kernels failures(propagate) (%lone) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence @window_kernels(%func: !op {transform.readonly}, %size: !n {transform.readonly}) -> !op {
    %windows = transform.heddle.match_kind %func "window"
    %rows = transform.heddle.compute "div" [%size, 128]
    %grid = transform.heddle.tile_rows %windows [%rows, 32]
    transform.heddle.tile_reduction %grid [1]
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.yield %kernel : !op
  }
}
