//===- TileSteps.td - Steps on tile kernels ----------------*- tablegen -*-===//
//
// HeddleOps.td includes this.
//
//===----------------------------------------------------------------------===//

def SpecializeAlignmentOp : Heddle_Step<"specialize_alignment", "consumes"> {
  let summary = "Adds a variant for launches whose pitches are aligned";
  let description = [{
    Where sizes or strides known only at launch keep accesses narrow, the host
    tests them, and picks between a kernel with wide accesses and the general
    one. On AMD's chips, it also tests that tiles are within a buffer's range.

    Needs: a `tile.kernel`, from `to_tiles`.

    Consumes: its target.

    Returns: both variants, or the kernel as it is if there is nothing to test.

    Refuses: only a target that holds no kernel.
  }];
  let results = (outs Optional<Handle>:$kernels);
}

def StageInSharedOp : Heddle_Step<"stage_in_shared", "onlyReads",
    (ins UnitAttr:$only_lhs, UnitAttr:$only_rhs)> {
  let summary = "Passes a product's operands through shared memory";
  let description = [{
    Gives each operand a ring of one slot. `only_lhs` or `only_rhs` stages just
    that one.

    Needs: a product in a tile kernel, whose operands come from `tile.load`s
    beside it.

    Consumes: nothing.

    Returns: the copies that fill the rings.

    Refuses: slots that do not fit the chip, an operand with no load to stage,
    and `only_lhs` together with `only_rhs`.
  }];
  let results = (outs Optional<Handle>:$copies);
}

def RewriteCopyAsTmaOp : Heddle_Step<"rewrite_copy_as_tma", "onlyReads",
    !con(Number<"swizzle">.arguments, Number<"l2_promotion">.arguments, Failures),
    "", [AttrSizedOperandSegments]> {
  let summary = "Has the tensor memory accelerator make copies";
  let description = [{
    A tile moves in boxes one swizzle wide, and ragged edges are filled with
    zeros. `swizzle` is the widest to use, in bytes: 0, 32, 64 or 128 (default).
    `l2_promotion` is 0, 64, 128 (default) or 256. With `failures(suppress)`,
    each copy that TMA cannot make stays as it is, with a remark, for
    `create_async_groups` to take.

    In a hand-written kernel, the tile is not swizzled. A `gpu.launch` is
    outlined, since a tensor map is an argument of its kernel.

    Needs: copies to shared memory, from `stage_in_shared`; it also takes any
    `tile.store` that is itself a target. Or a linalg or memref copy between
    global and shared memory in a hand-written kernel, which the whole block
    must reach with the same operands.

    Consumes: nothing.

    Returns: its target.

    Refuses:

    - a chip without TMA, even with `failures(suppress)`
    - rows that are not aligned to 16 bytes
    - more than 5 dimensions
    - a copy that must transpose, uses cp.async, or is pipelined already
    - memory that the kernel also writes
  }];
  let results = (outs Optional<Handle>:$result);
  let assemblyFormat = FormatWithFailures<
      Number<"swizzle">.format # Number<"l2_promotion">.format>.format;
}

def CreateAsyncGroupsOp : Heddle_Step<"create_async_groups", "onlyReads",
                                      (ins UnitAttr:$bypass_l1)> {
  let summary = "Makes copies to shared memory asynchronous, with cp.async";
  let description = [{
    The copies before each wait form one group. With `bypass_l1`, those of 16
    bytes skip the L1 cache. A copy that cp.async cannot do stays as it is, with
    a remark: its rows are aligned to less than 4 bytes, it transposes, or its
    loop is pipelined already.

    In a hand-written kernel, a copy is a store to shared memory of what a load
    from global memory gave. Its wait goes before the first op that needs it.

    Needs: copies to shared memory, from `stage_in_shared` or hand-written. It
    succeeds if there is nothing to convert.

    Consumes: nothing.

    Returns: its target.

    Refuses: a copy on a chip without cp.async: sm_75, or any of AMD's.
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteCopyAsBufferLoadOp
    : Heddle_Step<"rewrite_copy_as_buffer_load", "onlyReads"> {
  let summary = "Makes global accesses through AMD's raw buffers";
  let description = [{
    Ragged edges then need no branch: the hardware's range check drops the rows
    past the end, where rows follow one another in memory, and other elements
    get an offset that is out of range. What may not fit a buffer's 2 GiB stays
    as it is, with a remark.

    Needs: copies, loads or stores in a tile kernel.

    Consumes: nothing.

    Returns: its target.

    Refuses: a chip that is not AMD's.
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteCopyAsLdsLoadOp : Heddle_Step<"rewrite_copy_as_lds_load", "onlyReads"> {
  let summary = "Makes copies go straight to LDS, on CDNA";
  let description = [{
    Lanes write consecutive addresses, so a ring's swizzle moves to the source.
    Waits count the loads that may stay in flight. A copy that must transpose,
    is too small for every thread to take part, is out of a buffer's range, or
    is pipelined already stays as it is, with a remark.

    Needs: copies to shared memory, from `stage_in_shared`.

    Consumes: nothing.

    Returns: its target.

    Refuses: a chip that cannot load straight to LDS.
  }];
  let results = (outs Optional<Handle>:$result);
}

def OrderForChipletsOp : Heddle_Step<"order_for_chiplets", "onlyReads",
    Number<"chiplets">.arguments, Number<"chiplets">.format> {
  let summary = "Gives the blocks of each chiplet neighbouring tiles";
  let description = [{
    Blocks go to the chiplets in turn, and each chiplet has its own L2 cache.
    `chiplets` is the chip's own number by default, or for 0: 8 for gfx942 and
    gfx950. With 1, nothing changes.

    Needs: a `tile.kernel`, from `to_tiles`.

    Consumes: nothing.

    Returns: nothing.

    Refuses: `chiplets` below 0 or above 1024.
  }];
}

def SwizzleSharedOp : Heddle_Step<"swizzle_shared", "onlyReads"> {
  let summary = "Permutes each ring's elements to avoid bank conflicts";
  let description = [{
    The swizzle is derived from the accesses that the kernel has now. A ring
    whose layout wgmma or TMA has fixed is left alone.

    Needs: a `tile.kernel`, after the step that picks the matrix instruction.

    Consumes: nothing.

    Returns: nothing.

    Refuses: a kernel whose tiles cannot be given layouts, as `distribute` does.
  }];
}

def PipelineSharedMemoryCopiesOp : Heddle_Step<"pipeline_shared_memory_copies",
    "onlyReads",
    !con(Number<"stages">.arguments,
         (ins OptionalAttr<I64Attr>:$depth, UnitAttr:$peel_epilogue,
              UnitAttr:$print_stages), Failures)> {
  let summary = "Runs a loop's copies ahead of the iteration that reads them";
  let description = [{
    `stages` counts the tiles alive at once; `depth`, which is one less, counts
    those issued before the loop. Rings grow to suit. With `peel_epilogue`, the
    last iterations get a loop of their own in place of predicated copies.
    `print_stages` shows the stage table in a remark. A wgmma is left running
    into the next iteration. With `failures(suppress)`, a loop that would be
    refused stays as it is, with a remark.

    In a hand-written loop, cp.async runs ahead into shared memory, and a plain
    load into registers. A buffer must provably have room, or else carry nothing
    from one iteration to the next, so that it can grow.

    Needs: a loop that fills shared memory, after the step that picks the kind
    of copy, and either `stages` or `depth`. Copies that are in no loop are left
    alone.

    Consumes: nothing.

    Returns: the new loop; for 1 stage, the loop as it is.

    Refuses:

    - slots that do not fit the chip
    - `stages` outside 1 to 32
    - a loop that may write what it copies
    - a copy whose address cannot be computed for a later iteration
    - a loop that is pipelined already, or has unsigned bounds
  }];
  let results = (outs Optional<Handle>:$result);
  let assemblyFormat = FormatWithFailures<Number<"stages">.format>.format;
}

def SpecializeWarpsOp : Heddle_Step<"specialize_warps", "onlyReads",
    !con(Number<"producer_registers">.arguments, Failures)> {
  let summary = "Leaves the TMA copies to a producer warp";
  let description = [{
    Adds a warp that acquires and fills slots, so that the others only wait,
    compute and release. Where the consumers would gain registers, it is a
    warpgroup that keeps `producer_registers` (default 40) by `setmaxnreg`. This
    step marks the kernel, and `distribute` splits it. With
    `failures(suppress)`, a kernel that would be refused stays as it is, with a
    remark.

    Needs: a `tile.kernel`, after `rewrite_copy_as_tma`.

    Consumes: nothing.

    Returns: nothing.

    Refuses:

    - a kernel with no TMA copy
    - a block with no room for the producer, in threads or in registers
    - `producer_registers` that is no multiple of 8 from 24 to 248
  }];
  let assemblyFormat =
      FormatWithFailures<Number<"producer_registers">.format>.format;
}

def MakePersistentOp : Heddle_Step<"make_persistent", "onlyReads",
    Number<"blocks">.arguments, Number<"blocks">.format> {
  let summary = "Launches few blocks, each of which takes many tiles";
  let description = [{
    At most `blocks` are launched; by default, or for 0, as many as the device
    has multiprocessors. A producer then loads the next tile during an epilogue,
    whose scratch space no longer reuses the rings.

    Needs: a `tile.kernel`, from `to_tiles`.

    Consumes: nothing.

    Returns: nothing.

    Refuses: `blocks` below 0, or more than a grid can have.
  }];
}

def FormClustersOp : Heddle_Step<"form_clusters", "onlyReads", Failures> {
  let summary = "Lets the blocks of a cluster share their loads, by multicast";
  let description = [{
    The blocks that `tile_to_blocks` stacked with `cluster_m` become a cluster.
    Of a tile that they all read, each fetches a part for all. With
    `failures(suppress)`, a kernel that would be refused stays as it is, with a
    remark.

    Needs: a `tile.kernel` with such stacks, after `rewrite_copy_as_tma`.

    Consumes: nothing.

    Returns: nothing.

    Refuses:

    - a grid without such stacks
    - more blocks than the chip's clusters can have
    - a kernel with no TMA copy to share, in parts of 8 rows
  }];
  let assemblyFormat = FormatWithFailures<"">.format;
}

def OverlapEpilogueOp : Heddle_Step<"overlap_epilogue", "onlyReads"> {
  let summary = "Stores results by TMA, while the block goes on";
  let description = [{
    A result passes through shared memory in slices, by `stmatrix` for 16-bit
    types and vector stores for the others. A store that TMA cannot make stays
    as it is, with a remark, for `coalesce_stores` to take.

    Needs: a `tile.store`, from `to_tiles`.

    Consumes: nothing.

    Returns: nothing.

    Refuses: a chip without TMA.
  }];
}

def CoalesceStoresOp : Heddle_Step<"coalesce_stores", "onlyReads"> {
  let summary = "Stores results in whole rows, as wide as alignment allows";
  let description = [{
    A result whose layout would scatter its stores first passes through shared
    memory, in slices that reuse the space of the rings. A store by TMA is left
    alone.

    Needs: a `tile.kernel`, after the step that picks the matrix instruction.

    Consumes: nothing.

    Returns: nothing.

    Refuses: a kernel whose tiles cannot be given layouts, as `distribute` does.
  }];
}
