// Each element of a depthwise convolution's input goes into one channel alone, so
// matrix units would mostly multiply padding. It runs as a pooling does.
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
}
