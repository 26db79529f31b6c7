//===- ProductSteps.td - Steps on a kernel's products ------*- tablegen -*-===//
//
// HeddleOps.td includes this.
//
//===----------------------------------------------------------------------===//

def RewriteMatmulAsMmaSyncOp : Heddle_Step<"rewrite_matmul_as_mma_sync",
    "onlyReads", !con(Number<"warps">.arguments, Number<"tf32">.arguments,
                      (ins UnitAttr:$widen, UnitAttr:$aided)),
    Number<"warps">.format # Number<"tf32">.format, [AttrSizedOperandSegments]> {
  let summary = "Runs a product on NVIDIA's matrix units";
  let description = [{
    Picks the deepest `mma.sync` for the types and the K tile, and divides the
    tile among the kernel's warps; `warps` changes their number. In a
    hand-written kernel, the warps share the product out between two barriers.

    With `widen`, operands of 8 bits or fewer are converted in registers, and
    exactly, to the other operand's f16 or bf16, or else to f16 or i8.
    With `aided`, it takes an lhs that is 2:4 sparse, as it is stored, for
    `mma.sp`. That lhs must not be staged yet.

    Needs: a product in a tile kernel. Or a linalg contraction of static shape
    in a hand-written kernel, which a whole block, or on NVIDIA's chips a whole
    warp, must reach with the same operands.

    Consumes: nothing.

    Returns: the `tile.mma`, which handles to the product also follow. A
    hand-written product adds none.

    Refuses:

    - a chip, or types, with no such instruction
    - f32, unless `tf32` is true
    - a tile that the warps cannot share evenly
    - a K tile that is no multiple of the instruction's
    - an accumulator that does not fit in registers
    - a product that already uses a matrix instruction
    - a hand-written product whose output may overlap an input
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteMatmulAsMfmaOp : Heddle_Step<"rewrite_matmul_as_mfma", "onlyReads",
    !con(Number<"warps">.arguments, Number<"tf32">.arguments,
         Number<"size">.arguments, (ins UnitAttr:$widen, UnitAttr:$aided)),
    Number<"warps">.format # Number<"tf32">.format # Number<"size">.format,
    [AttrSizedOperandSegments]> {
  let summary = "Runs a product on CDNA's matrix units";
  let description = [{
    Divides the tile as `rewrite_matmul_as_mma_sync` does; a warp is a wave.
    `size` is 16 or 32 for that shape of MFMA; by default, or for 0, it is the
    larger that suits. `tf32` allows xf32 where the chip has it. K is packed so
    that a lane reads 16 bytes at once, and threads make it contiguous in a ring
    that they fill, unless the chip can transpose as it reads. `widen` and `aided` are as for
    `rewrite_matmul_as_mma_sync`; on gfx950, `aided` also takes two factors of
    fp8 with a scale for each 32 along K.

    Needs: a product in a tile kernel. It may also be a linalg contraction in a
    hand-written kernel, as for `rewrite_matmul_as_mma_sync`.

    Consumes: nothing.

    Returns: the `tile.mma`, which handles to the product also follow. A
    hand-written product adds none.

    Refuses:

    - a chip, or types, with no such instruction, or none of that `size`
    - fp8 in the format that the chip lacks
    - a tile that the warps cannot share evenly
    - a K tile that is no multiple of the instruction's
    - an accumulator that does not fit in registers
    - a product that already uses a matrix instruction
    - a hand-written product whose output may overlap an input
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteMatmulAsWmmaOp : Heddle_Step<"rewrite_matmul_as_wmma", "onlyReads",
    Number<"warps">.arguments, Number<"warps">.format> {
  let summary = "Runs a product on RDNA's matrix units";
  let description = [{
    As `rewrite_matmul_as_mfma`, with 16x16x16 instructions and waves of 32.

    Needs: a product in a tile kernel. It may also be a linalg contraction in a
    hand-written kernel, as for `rewrite_matmul_as_mma_sync`.

    Consumes: nothing.

    Returns: the `tile.mma`, which handles to the product also follow. A
    hand-written product adds none.

    Refuses:

    - a chip, or types, with no such instruction
    - a tile that the warps cannot share evenly
    - a K tile that is no multiple of the instruction's
    - an accumulator that does not fit in registers
    - a product that already uses a matrix instruction
    - a hand-written product whose output may overlap an input
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteMatmulAsWgmmaOp : Heddle_Step<"rewrite_matmul_as_wgmma",
    "onlyReads", !con(Number<"warps">.arguments, Number<"tf32">.arguments,
                      Number<"fast_sums">.arguments),
    Number<"warps">.format # Number<"tf32">.format # Number<"fast_sums">.format,
    [AttrSizedOperandSegments]> {
  let summary = "Runs a product on Hopper's warpgroups";
  let description = [{
    Warpgroups of 4 warps divide the product's rows, in slabs of 64, and then
    its columns; `warps` changes the kernel's number of warps. The rings take
    the layout that wgmma reads; an operand of 8 or 32 bits whose K is not
    contiguous is then transposed by the threads that copy it.

    wgmma keeps only 14 bits of a sum of fp8 products. So after every four
    instructions, threads add that sum to one of f32. `fast_sums` leaves the
    whole sum to wgmma, whose error then grows with K.

    Needs: a product whose rhs is staged, by `stage_in_shared`. So must the lhs
    be, unless it has 16 bits: then it may stay in registers.

    Consumes: nothing.

    Returns: the `tile.wgmma`, which handles to the product also follow.

    Refuses:

    - any chip but sm_90a, and types with no such instruction
    - f32, unless `tf32` is true
    - a tile that whole warpgroups cannot share evenly
    - a K tile that is no multiple of the instruction's
    - an accumulator that does not fit in registers
    - a product that already uses a matrix instruction
    - an operand to transpose whose copy is already asynchronous
  }];
  let results = (outs Optional<Handle>:$result);
}

def InterleaveInstructionsOp : Heddle_Step<"interleave_instructions", "onlyReads"> {
  let summary = "Spreads a loop's memory instructions among its MFMAs or WMMAs";
  let description = [{
    Scheduling barriers have each slice of K read while the one before it is
    multiplied, and the global loads issued before the first product. This step
    marks the kernel, and `distribute` places them.

    Needs: a `tile.kernel`, after `rewrite_matmul_as_mfma` or
    `rewrite_matmul_as_wmma`.

    Consumes: nothing.

    Returns: nothing.

    Refuses: a kernel with neither instruction.
  }];
}

def PrefetchFragmentsOp : Heddle_Step<"prefetch_fragments", "onlyReads"> {
  let summary = "Reads the next fragments while the current ones multiply";
  let description = [{
    Splits a `tile.mma` into slices of one instruction's K, each read one slice
    early. In a pipelined loop, the last slice overlaps the wait and the first
    reads of the next iteration.

    Needs: a `tile.mma` whose operands are both staged.

    Consumes: nothing.

    Returns: nothing.

    Refuses: operands that are not staged, a product with no matrix instruction,
    and a wgmma, which reads shared memory itself.
  }];
}

def PeelMasksOp : Heddle_Step<"peel_masks", "onlyReads",
    Number<"enable">.arguments, Number<"enable">.format> {
  let summary = "Gives the tiles that need a mask a loop of their own";
  let description = [{
    Attention masks scores only on a causal diagonal, and past the last key. The
    tiles before those get a copy of the loop that tests nothing. A pipeline
    runs on through both loops, so apply this step after it. Two loops can take
    more registers than one, so a knob may turn the step off through `enable`.

    Needs: a `tile.kernel`. A loop is left alone unless it chooses between whole
    tiles by `counter < bound`, as `attention_to_tiles` writes its masks.

    Consumes: nothing.

    Returns: nothing.

    Refuses: a target that holds no `tile.kernel`.
  }];
}
