// Elementwise ops that read an input across its rows. A block loads a tile along
// the input's rows, turns it in shared memory, and stores it along the output's.
!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %size = transform.tune.knob<"block_elements"> = 4096 from options = [1024, 2048, 4096, 8192, 16384] -> !n
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    transform.include @launch_functions failures(propagate) (%func, %size) : (!op, !n) -> ()
    %lone = transform.include @transpose_kernels failures(propagate) (%func, %size) : (!op, !n) -> !op
    transform.include @finish_lone_kernels failures(propagate) (%lone) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence @transpose_kernels(%func: !op {transform.readonly}, %size: !n {transform.readonly}) -> !op {
    %found = transform.heddle.match_kind %func "transpose"
    %merged = transform.heddle.flatten_loops %found {merge_all}
    %ops = transform.heddle.match_kind %merged "transpose"
    %m = transform.heddle.problem_info %ops "m" {if_dynamic = 64}
    %n = transform.heddle.problem_info %ops "n" {if_dynamic = 64}
    %height = transform.heddle.compute "ceil_power" [%m, 2]
    %width = transform.heddle.compute "ceil_power" [%n, 2]
    %narrow = transform.heddle.compute "min" [%width, 64]
    %tall = transform.heddle.compute "div" [%size, %narrow]
    %rows = transform.heddle.compute "min" [%height, %tall]
    %wide = transform.heddle.compute "div" [%size, %rows]
    %columns = transform.heddle.compute "min" [%width, %wide]
    %grid = transform.heddle.tile_to_blocks %ops [%rows, %columns]
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.yield %kernel : !op
  }
}
