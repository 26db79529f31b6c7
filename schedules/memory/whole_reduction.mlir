// Reductions with too few results to fill the chip. Blocks each take a part of
// the terms, and leave the partial results to a second, small reduction.
!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %size = transform.tune.knob<"block_elements"> = 4096 from options = [1024, 2048, 4096, 8192, 16384] -> !n
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    transform.include @launch_functions failures(propagate) (%func, %size) : (!op, !n) -> ()
    %lone = transform.include @whole_reduction_kernels failures(propagate) (%func, %size) : (!op, !n) -> !op
    transform.include @finish_lone_kernels failures(propagate) (%lone) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence @whole_reduction_kernels(%func: !op {transform.readonly}, %size: !n {transform.readonly}) -> !op {
    %units = transform.heddle.target_info %func "multiprocessors"
    %few = transform.heddle.compute "div" [%units, 2]
    %long = transform.heddle.match_kind %func "row_reduction" least_terms = 32768 most_outputs = %few
    %tall = transform.heddle.match_kind %func "column_reduction" least_terms = 2048 most_outputs = 512
    %outputs = transform.heddle.problem_info %long "outputs"
    %blocks = transform.heddle.compute "mul" [%units, 4]
    %enough = transform.heddle.compute "div" [%blocks, %outputs]
    %terms = transform.heddle.problem_info %long "terms" {if_dynamic = 1073741824}
    %steps = transform.heddle.compute "ceildiv" [%terms, %size, 2]
    %parts = transform.heddle.compute "min" [%enough, %steps]
    %rows = transform.heddle.tile_rows %long [1] parts = %parts
    transform.heddle.tile_reduction %rows [%size]
    %height = transform.heddle.problem_info %tall "terms" {if_dynamic = 1073741824}
    %chunks = transform.heddle.compute "div" [%height, 256]
    %bands = transform.heddle.compute "min" [%chunks, %units]
    %columns = transform.heddle.tile_rows %tall [64] parts = %bands
    transform.heddle.tile_reduction %columns [64]
    %grid = transform.merge_handles %rows, %columns : !op
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.yield %kernel : !op
  }
}
