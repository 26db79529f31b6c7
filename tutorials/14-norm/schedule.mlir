!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %module = transform.heddle.bufferize %root
    %sums = transform.heddle.match_kind %module "row_reduction"
    %grid = transform.heddle.tile_rows %sums [4]
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.yield
  }
}
