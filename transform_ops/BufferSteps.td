//===- BufferSteps.td - Steps on buffers -------------------*- tablegen -*-===//
//
// HeddleOps.td includes this.
//
//===----------------------------------------------------------------------===//

def FuseLayersOp : Heddle_Step<"fuse_layers", "consumes"> {
  let summary = "Folds an exported model's small ops into its large ones";
  let description = [{
    First all work on data becomes linalg. Loops with static trip counts are
    unrolled, equal dynamic sizes become one value, and packs, splats and the
    like are spelled out. An element that the host would read from a tensor is
    read by the ops that use it, and ops with nothing to do are erased.

    Reshapes move to the function's edges. Transposes, broadcasts, widening
    casts and dequantisation move into the contractions that read them, and
    other elementwise ops into one another. A softmax that is spelled out
    becomes `linalg.softmax`. A scale that is the same all along K, and is
    applied in the accumulator's type, moves from a factor to the sums, if no
    sum can then leave that type's range.

    Needs: a function or a module, on tensors. A function with nothing to fold
    is left alone.

    Consumes: its target.

    Returns: its target, in a new handle.

    Refuses: nothing.
  }];
  let results = (outs Optional<Handle>:$result);
}

def MoveChannelsLastOp : Heddle_Step<"move_channels_last", "consumes"> {
  let summary = "Gives convolutions operands whose channels lie together";
  let description = [{
    Such channels are copied 16 bytes at a time, where those of NCHW are
    gathered one by one. Constant weights are permuted now, and an operand that
    another op computes is stored permuted by that op's kernel. An argument
    needs a launch to copy it, which only a convolution with a K of at least
    1024 and 2^30 multiply-accumulates gets. Results keep their layout.

    Needs: a function or a module, on tensors. A convolution is left alone unless
    its channels are static and fill a multiple of 16 bytes.

    Consumes: its target.

    Returns: its target, in a new handle.

    Refuses: nothing.
  }];
  let results = (outs Optional<Handle>:$result);
}

def BufferizeOp : Heddle_Step<"bufferize", "consumes"> {
  let summary = "Moves the bodies of functions from tensors to buffers";
  let description = [{
    Signatures keep their tensors, and tensor arguments are never written.
    Transposes are folded into their users first.

    Needs: a function or a module. A function without linalg on tensors is left
    alone.

    Consumes: its target.

    Returns: its target, in a new handle.

    Refuses: a function that upstream's bufferization fails on.
  }];
  let results = (outs Optional<Handle>:$result);
}

def MatchContractionOp
    : Heddle_Step<"match_contraction", "onlyReads", (ins), "",
                  [MatchOpInterface], "onlyReads"> {
  let summary = "Finds the matrix products, by what they compute";
  let description = [{
    A contraction is any linalg op that computes `out += lhs * rhs`, whatever
    its name: a convolution is one. Each factor may be an elementwise function
    of inputs of its own. This op changes nothing, and may be used in a matcher.

    Needs: an op that is or holds a product.

    Consumes: nothing.

    Returns: each linalg contraction, and each product in a tile kernel. Those
    that `auto` has marked `heddle.later` are left out.

    Refuses: a target that holds none, saying why its first reduction is not
    one:

    - it is not `out += lhs * rhs`
    - its elements are not floats or signless integers
    - a layout is not strided, or an index is not a sum of loops
  }];
  let results = (outs Handle:$result);
}

def MatchUnscheduledOp
    : Heddle_Step<"match_unscheduled", "onlyReads",
                  (ins UnitAttr:$tileable, UnitAttr:$except_vectors), "",
                  [MatchOpInterface], "onlyReads"> {
  let summary = "Finds the linalg that no kernel does yet";
  let description = [{
    Each reduction among them gets a remark, since a plain kernel will be slow.
    With `tileable`, the ops that have no form on tiles are left out, for
    `launch_per_element`. With `except_vectors`, so are the elementwise ops with
    one loop, which want tiles of one row.

    Needs: any op.

    Consumes: nothing.

    Returns: each linalg op outside a grid or a kernel; none while an op is
    marked `heddle.later`, since that may yet fuse them.

    Refuses: nothing.
  }];
  let results = (outs Handle:$result);
}

def FlattenLoopsOp : Heddle_Step<"flatten_loops", "consumes"> {
  let summary = "Makes one loop each of a contraction's M, N and K";
  let description = [{
    The operands become views: strided where strides will do, and otherwise a
    `tile.unfold`, such as a convolution's im2col matrix, which is never stored.
    Padding with zeros goes into that view, and elementwise neighbours get the
    same loops. Several loops of M or N stay apart if the innermost fills tiles
    alone and merging would lose strides. Other reductions get one reduction
    loop, and a softmax is spelled out.

    Needs: linalg ops on buffers: the ops themselves, not an op around them.

    Consumes: its target.

    Returns: the ops that take their place, reductions first. Those that are
    flat already stay as they are.

    Refuses: an op on tensors, an index that is not a sum of loops, and a body
    that has no form on tiles.
  }];
  let results = (outs Optional<Handle>:$result);
}

def SplitReductionOp : Heddle_Step<"split_reduction", "onlyReads",
    !con(TileSizes, Number<"parts">.arguments, Number<"atomic">.arguments),
    TileSizesFormat # Number<"parts">.format # Number<"atomic">.format,
    [AttrSizedOperandSegments]> {
  let summary = "Shares a contraction's K among blocks of [M, N, K] tiles";
  let description = [{
    K is cut into at most `parts` runs of whole tiles; by default, or for 0,
    into enough to give each multiprocessor a block. Each run sums into a
    temporary, and a further op adds those up in a fixed order. With `atomic`,
    the runs add to the output themselves, in an order that varies between
    launches. Handles to the contraction follow it.

    Needs: a flat linalg contraction on buffers, with a static K.

    Consumes: nothing.

    Returns: the contraction, which has a batch loop over the runs.

    Refuses:

    - a convolution, or any operand without strides
    - an output that may overlap an input
    - `atomic` for sums other than f32, f64, i32 and i64
    - runs of unequal length, if neither factor is a plain cast
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteMatmulAsLibraryCallOp
    : Heddle_Step<"rewrite_matmul_as_library_call", "consumes"> {
  let summary = "Leaves a matmul to cuBLAS or rocBLAS";
  let description = [{
    The product becomes a call that the launcher makes, and that the simulator
    does in plain loops. A fill of zeros before it goes into the call.

    Needs: a flat linalg contraction on buffers, in host code.

    Consumes: its target.

    Returns: nothing.

    Refuses:

    - a batch, or a missing M or N
    - inputs other than two of f16, bf16 or f32 into f32, or of f64
    - an operand with no stride of 1, or an output that may overlap an input
  }];
}

def AttentionToTilesOp : Heddle_Step<"attention_to_tiles", "onlyReads",
    !con(TileSizes, Number<"warps">.arguments,
         Number<"narrow_weights">.arguments, (ins UnitAttr:$split_weights)),
    TileSizesFormat # Number<"warps">.format # Number<"narrow_weights">.format,
    [AttrSizedOperandSegments]> {
  let summary = "Turns attention into one kernel on [queries, keys] tiles";
  let description = [{
    Each block takes its queries through the keys with a running maximum and
    sum, so the scores stay in registers. Elementwise ops on the scores and on
    the result are fused. Where a mask is a comparison of indices that gives
    minus infinity, the tiles that it hides whole are skipped. The kernel has
    `warps` warps (default 4).

    A matrix instruction needs the softmax's result in the type of the values.
    With `split_weights`, a result of f32 meets 16-bit values as a high and a
    low part, in two products. With `narrow_weights` it is rounded, and takes
    one.

    Needs: a `linalg.softmax` on buffers between two contractions, as
    `fuse_layers` and `bufferize` leave it.

    Consumes: nothing.

    Returns: a `tile.kernel` for each such softmax, except those marked
    `heddle.later`.

    Refuses: a target that holds none, saying why its first softmax is not one:

    - the scores or the weights are also needed elsewhere
    - a head's size is dynamic, or above 256
    - another op must run between the parts
  }];
  let results = (outs Optional<Handle>:$kernels);
}

def TileToBlocksOp : Heddle_Step<"tile_to_blocks", "consumes",
    !con(TileSizes, Number<"group_m">.arguments, Number<"cluster_m">.arguments),
    TileSizesFormat # Number<"group_m">.format # Number<"cluster_m">.format,
    [AttrSizedOperandSegments]> {
  let summary = "Gives each block one [M, N] tile of an op's output";
  let description = [{
    Elementwise producers and consumers of the output are fused in. Blocks go
    down `group_m` rows of tiles (default 1) before moving right. With
    `cluster_m`, the grid gets a second dimension of so many tiles, one above
    the other, for `form_clusters`; `group_m` then counts those stacks. Dynamic
    sizes that must agree get a `cf.assert`.

    Needs: linalg ops on buffers with at most one reduction loop: the ops
    themselves, not an op around them.

    Consumes: its target.

    Returns: an `scf.forall` for each op, except those fused into another's.

    Refuses:

    - an op on tensors, or with a static size of 0
    - an op whose output may overlap an input
    - an op that is already in a grid or a kernel
    - a side outside 1 to 4096, `cluster_m` outside 1 to 8, or `group_m` below 1
    - more blocks than a grid can have
  }];
  let results = (outs Optional<Handle>:$grid);
}

def TileReductionOp : Heddle_Step<"tile_reduction", "onlyReads",
    !con(TileSizes, (ins UnitAttr:$if_any)), TileSizesFormat> {
  let summary = "Splits a contraction's reduction into steps of [K]";
  let description = [{
    Handles to the contraction follow it into the loop. `to_tiles` takes any
    other reduction only in steps of 1.

    Needs: a linalg op on buffers with one reduction loop. With `if_any`, a
    target may hold none.

    Consumes: nothing.

    Returns: the `scf.for`.

    Refuses: an op on tensors or with a static size of 0, one with several
    reduction loops, and a K outside 1 to 4096.
  }];
  let results = (outs Optional<Handle>:$loop);
}

def ToTilesOp : Heddle_Step<"to_tiles", "consumes",
    !con(TileSizes, Number<"warps">.arguments),
    TileSizesFormat # Number<"warps">.format, [AttrSizedOperandSegments]> {
  let summary = "Turns a grid of linalg ops into a kernel on [M, N, K] tiles";
  let description = [{
    The kernel has `warps` warps (default 4). What the block writes stays in
    registers until its end, and temporaries disappear. K is left out if there
    is no contraction.

    Needs: an `scf.forall` of linalg ops on buffers, as `tile_to_blocks` makes,
    and the sizes that it and `tile_reduction` were given.

    Consumes: its target.

    Returns: the `tile.kernel`.

    Refuses:

    - an op that may be larger than its tile, or that has no form on tiles
    - a tile with a side above 4096, or more than 131072 elements
    - `warps` that is no power of two, or more than a block can have
    - a block that does not write one fixed window of each buffer
  }];
  let results = (outs Optional<Handle>:$kernel);
}
