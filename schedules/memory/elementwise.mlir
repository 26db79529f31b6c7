// Elementwise ops, look-ups and fills. Their loops are merged first, so that
// short or odd rows still move 16 bytes at a time.
!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %size = transform.tune.knob<"block_elements"> = 4096 from options = [1024, 2048, 4096, 8192, 16384] -> !n
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    transform.include @launch_functions failures(propagate) (%func, %size) : (!op, !n) -> ()
    %lone = transform.include @elementwise_kernels failures(propagate) (%func, %size) : (!op, !n) -> !op
    transform.include @finish_lone_kernels failures(propagate) (%lone) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence @elementwise_kernels(%func: !op {transform.readonly}, %size: !n {transform.readonly}) -> !op {
    %found = transform.heddle.match_kind %func "elementwise"
    %merged = transform.heddle.flatten_loops %found {merge_all}
    %ops = transform.heddle.match_kind %merged "elementwise"
    %half = transform.heddle.compute "div" [%size, 2]
    %shared = transform.include @share_outputs failures(propagate) (%ops, %half) : (!op, !n) -> !n
    %tile = transform.heddle.compute "max" [%shared, 512]
    %m = transform.heddle.problem_info %ops "m" {if_dynamic = 1024}
    %n = transform.heddle.problem_info %ops "n" {if_dynamic = 1024}
    %height = transform.heddle.compute "ceil_power" [%m, 2]
    %width = transform.heddle.compute "ceil_power" [%n, 2]
    %narrow = transform.heddle.compute "min" [%width, 128]
    %tall = transform.heddle.compute "div" [%tile, %narrow]
    %rows = transform.heddle.compute "min" [%height, %tall]
    %columns = transform.heddle.compute "div" [%tile, %rows]
    %grid = transform.heddle.tile_to_blocks %ops [%rows, %columns]
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.yield %kernel : !op
  }
}
