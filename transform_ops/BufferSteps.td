//===- BufferSteps.td - Steps on buffers -------------------*- tablegen -*-===//
//
// HeddleOps.td includes this.
//
//===----------------------------------------------------------------------===//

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
    A contraction is any linalg op that computes `out += lhs * rhs` over one
    loop, whatever its name. This op changes nothing, and may be used in a
    matcher.

    Needs: an op that is or holds a product.

    Consumes: nothing.

    Returns: each linalg op with a reduction, and each product in a tile kernel.

    Refuses:

    - a target that holds no product
    - a reduction that is not `out += lhs * rhs`, with only casts of the inputs
    - elements that are not floats or signless integers
    - a layout that is not strided, or an index that is not one loop
  }];
  let results = (outs Handle:$result);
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

    Needs: contractions or elementwise linalg ops on buffers: the ops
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

def TileReductionOp : Heddle_Step<"tile_reduction", "onlyReads", TileSizes,
                                  TileSizesFormat> {
  let summary = "Splits a contraction's reduction into steps of [K]";
  let description = [{
    Handles to the contraction follow it into the loop.

    Needs: a linalg contraction on buffers.

    Consumes: nothing.

    Returns: the `scf.for`.

    Refuses: an op on tensors or with a static size of 0, a reduction that is no
    contraction, and a K outside 1 to 4096.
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
