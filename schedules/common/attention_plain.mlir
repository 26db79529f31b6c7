// Attention in one kernel. A block keeps tile_m queries in registers, and takes
// them through the keys, tile_n at a time. Each thread has one query.
!op = !transform.any_op
!n = !transform.any_param
#sides = [16, 32, 48, 64, 96, 128, 192, 256]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 64 from options = #sides -> !n
    %n = transform.tune.knob<"tile_n"> = 8 from options = [2, 4, 8, 16, 32] -> !n
    %warps = transform.tune.knob<"warps"> = 2 from options = [1, 2, 4, 8, 16] -> !n
    %stages = transform.tune.knob<"stages"> = 2 from options = {min = 1, max = 8} -> !n
    %narrow = transform.tune.knob<"narrow_weights"> = false from options = [false, true] -> !n
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    %whole = transform.include @find_functions failures(propagate) (%func) : (!op) -> !op
    %tiles = transform.heddle.attention_to_tiles %func [%m, %n] warps = %warps narrow_weights = %narrow
    %kernel = transform.include @stage_keys failures(propagate) (%whole, %tiles) : (!op, !op) -> !op
    transform.heddle.pipeline_shared_memory_copies %kernel stages = %stages
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
