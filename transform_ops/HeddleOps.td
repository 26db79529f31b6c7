//===- HeddleOps.td - The transform.heddle ops -------------*- tablegen -*-===//
//
// What holds for every op here:
//  - It checks all of its targets before it changes any. A refusal is a
//    silenceable failure, and leaves the payload as it was.
//  - A target may also be an op around the ops that it works on, so a whole
//    schedule can be written against one handle to the kernel.
//  - A number may be an integer or a param.
//  - Results may be left out.
//
//===----------------------------------------------------------------------===//

include "mlir/Dialect/Transform/IR/TransformAttrs.td"
include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

defvar Handle = TransformHandleTypeInterface;

// A number is an attribute NAME, or a param. Both are written `NAME = VALUE`
// after the target, and the attribute may be in the braces instead.
class Number<string name> {
  dag arguments = !dag(ins, [Optional<TransformParamTypeInterface>,
                             OptionalAttr<I64Attr>], [name # "_param", name]);
  string format = [{custom<Number>("\"}] # name # [{\"", $}] # name #
                  "_param, $" # name # ")";
}

// A list of numbers: [128, %n].
defvar TileSizes = (ins Variadic<TransformParamTypeInterface>:$tile,
                        DenseI64ArrayAttr:$static_tile);
defvar TileSizesFormat = "custom<DynamicIndexList>($tile, $static_tile)";

// `failures(suppress)` before the target turns a refusal into a remark.
defvar Failures = (ins DefaultValuedAttr<FailurePropagationMode,
    "::mlir::transform::FailurePropagationMode::Propagate">
    :$failure_propagation_mode);
class FormatWithFailures<string rest> {
  string format = "(`failures` `(` $failure_propagation_mode^ `)`)? $target " #
                  rest # " attr-dict `:` functional-type(operands, results)";
}

class Heddle_Op<string mnemonic, list<Trait> traits = []>
    : Op<Transform_Dialect, "heddle." # mnemonic, traits # [
        DeclareOpInterfaceMethods<TransformOpInterface>,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let cppNamespace = "::heddle::ops";
}

// `onTarget` is "consumes" or "onlyReads"; `onPayload`, "modifies" or
// "onlyReads".
class Heddle_Step<string mnemonic, string onTarget, dag extra = (ins),
                  string format = "", list<Trait> traits = [],
                  string onPayload = "modifies">
    : Heddle_Op<mnemonic, traits> {
  let arguments = !con((ins Handle:$target), extra);
  let assemblyFormat = "$target " # format #
                       " attr-dict `:` functional-type(operands, results)";
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &all) {
      using namespace ::mlir::transform;
      }] # onTarget # [{Handle(getTargetMutable(), all);
      onlyReadsHandle(getOperation()->getOpOperands().drop_front(), all);
      producesHandle(getOperation()->getOpResults(), all);
      }] # onPayload # [{Payload(all);
    }
  }];
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

def BufferizeOp : Heddle_Step<"bufferize", "consumes"> {
  let summary = "Moves the bodies of functions from tensors to buffers";
  let description = [{
    Takes a function or a module, and returns it. Signatures keep their tensors,
    and tensor arguments are never written. Transposes are folded into their
    users first. A function without linalg on tensors is left alone.
  }];
  let results = (outs Optional<Handle>:$result);
}

def MatchContractionOp
    : Heddle_Step<"match_contraction", "onlyReads", (ins), "",
                  [MatchOpInterface], "onlyReads"> {
  let summary = "Finds the matrix products, by what they compute";
  let description = [{
    Returns each linalg op with a reduction, and each product in a tile kernel.
    Refuses if there is none, or a reduction is not `out += lhs * rhs`.
  }];
  let results = (outs Handle:$result);
}

def TileToBlocksOp : Heddle_Step<"tile_to_blocks", "consumes",
    !con(TileSizes, Number<"group_m">.arguments, Number<"cluster_m">.arguments),
    TileSizesFormat # Number<"group_m">.format # Number<"cluster_m">.format,
    [AttrSizedOperandSegments]> {
  let summary = "Gives each block one [M, N] tile of an op's output";
  let description = [{
    Takes contractions or elementwise linalg ops on buffers, and returns an
    `scf.forall` for each. Elementwise producers and consumers of the output are
    fused in. Blocks go down `group_m` rows of tiles (default 1) before moving
    right. With `cluster_m`, the grid gets a second dimension of so many tiles,
    one above the other, for `form_clusters`; `group_m` then counts those stacks.
    Dynamic sizes that must agree get a `cf.assert`. Refuses an op whose output
    may overlap an input.
  }];
  let results = (outs Optional<Handle>:$grid);
}

def TileReductionOp : Heddle_Step<"tile_reduction", "onlyReads", TileSizes,
                                  TileSizesFormat> {
  let summary = "Splits a contraction's reduction into steps of [K]";
  let description = [{
    Returns the `scf.for`. Handles to the contraction follow it into the loop.
  }];
  let results = (outs Optional<Handle>:$loop);
}

def ToTilesOp : Heddle_Step<"to_tiles", "consumes",
    !con(TileSizes, Number<"warps">.arguments),
    TileSizesFormat # Number<"warps">.format, [AttrSizedOperandSegments]> {
  let summary = "Turns a grid of linalg ops into a kernel on [M, N, K] tiles";
  let description = [{
    Takes an `scf.forall`, and returns a `tile.kernel` of `warps` warps (default
    4). What the block writes stays in registers until its end, and temporaries
    disappear. K is left out if there is no contraction. Refuses an op that may
    be larger than its tile.
  }];
  let results = (outs Optional<Handle>:$kernel);
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

def SpecializeAlignmentOp : Heddle_Step<"specialize_alignment", "consumes"> {
  let summary = "Adds a variant for launches whose pitches are aligned";
  let description = [{
    Where sizes or strides known only at launch keep accesses narrow, the host
    tests them, and picks between a kernel with wide accesses and the general
    one. Returns both; otherwise returns the kernel as it is.
  }];
  let results = (outs Optional<Handle>:$kernels);
}

def StageInSharedOp : Heddle_Step<"stage_in_shared", "onlyReads",
    (ins UnitAttr:$only_lhs, UnitAttr:$only_rhs)> {
  let summary = "Passes a product's operands through shared memory";
  let description = [{
    Gives each operand a ring of one slot, and returns the copies that fill
    them. Refuses if the slots do not fit the chip.
  }];
  let results = (outs Optional<Handle>:$copies);
}

def RewriteMatmulAsMmaSyncOp : Heddle_Step<"rewrite_matmul_as_mma_sync",
    "onlyReads", !con(Number<"warps">.arguments, Number<"tf32">.arguments),
    Number<"warps">.format # Number<"tf32">.format, [AttrSizedOperandSegments]> {
  let summary = "Runs a product on NVIDIA's matrix units";
  let description = [{
    Picks the deepest `mma.sync` for the types and the K tile, and divides the
    tile among the kernel's warps; `warps` changes their number. Returns the
    `tile.mma`, which handles to the product also follow. Refuses f32 unless
    `tf32` is true, a tile that the warps cannot share evenly, and an
    accumulator that does not fit in registers.

    It also takes a linalg contraction of static shape in a hand-written kernel,
    which a whole block, or on NVIDIA's chips a whole warp, must reach with the
    same operands. Its warps share it out, between two barriers, and nothing is
    returned.
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteMatmulAsMfmaOp : Heddle_Step<"rewrite_matmul_as_mfma", "onlyReads",
    !con(Number<"warps">.arguments, Number<"tf32">.arguments,
         Number<"size">.arguments),
    Number<"warps">.format # Number<"tf32">.format # Number<"size">.format,
    [AttrSizedOperandSegments]> {
  let summary = "Runs a product on CDNA's matrix units";
  let description = [{
    As `rewrite_matmul_as_mma_sync`, hand-written kernels included; a warp is a
    wave. `size` is 16 or 32 for that shape of MFMA; by default, or for 0, it is
    the larger that suits. `tf32` allows xf32 where the chip has it. K is packed
    so that a lane reads 16 bytes at once, and threads make it contiguous in a
    ring that they fill, unless the chip can transpose as it reads. Refuses fp8
    in the format that the chip lacks.
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteMatmulAsWmmaOp : Heddle_Step<"rewrite_matmul_as_wmma", "onlyReads",
    Number<"warps">.arguments, Number<"warps">.format> {
  let summary = "Runs a product on RDNA's matrix units";
  let description = [{
    As `rewrite_matmul_as_mfma`, with 16x16x16 instructions and waves of 32.
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteMatmulAsWgmmaOp : Heddle_Step<"rewrite_matmul_as_wgmma",
    "onlyReads", !con(Number<"warps">.arguments, Number<"tf32">.arguments),
    Number<"warps">.format # Number<"tf32">.format, [AttrSizedOperandSegments]> {
  let summary = "Runs a product on Hopper's warpgroups, from shared memory";
  let description = [{
    Takes a product whose operands are both staged. Warpgroups of 4 warps divide
    its rows, in slabs of 64, and then its columns. The rings take the layout
    that wgmma reads; an operand of 8 or 32 bits whose K is not contiguous is
    then transposed by the threads that copy it. Returns the `tile.wgmma`, which
    handles to the product also follow. Refuses f32 unless `tf32` is true, a
    tile that the warpgroups cannot share evenly, an accumulator that does not
    fit in registers, and any chip but sm_90a.
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteCopyAsTmaOp : Heddle_Step<"rewrite_copy_as_tma", "onlyReads",
    !con(Number<"swizzle">.arguments, Number<"l2_promotion">.arguments, Failures),
    "", [AttrSizedOperandSegments]> {
  let summary = "Has the tensor memory accelerator make copies";
  let description = [{
    Takes copies to shared memory, and any `tile.store` that is itself a target.
    A tile moves in boxes one swizzle wide, and ragged edges are filled with
    zeros. `swizzle` is the widest to use, in bytes: 0, 32, 64 or 128 (default).
    `l2_promotion` is 0, 64, 128 (default) or 256. Returns its target.

    Refuses rows that are not aligned to 16 bytes, more than 5 dimensions, a
    copy that must transpose or is pipelined already, and memory that the kernel
    also writes. With `failures(suppress)`, each such copy stays as it is, with
    a remark, for `create_async_groups` to take.

    It also takes a linalg or memref copy between global and shared memory in a
    hand-written kernel, which the whole block must reach with the same operands.
    That tile is not swizzled. A `gpu.launch` is outlined, since a tensor map is
    an argument of its kernel.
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
    a remark. Returns its target, and succeeds if there is nothing to convert.

    In a hand-written kernel, a copy is a store to shared memory of what a load
    from global memory gave. Its wait goes before the first op that needs it.
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteCopyAsBufferLoadOp
    : Heddle_Step<"rewrite_copy_as_buffer_load", "onlyReads"> {
  let summary = "Makes global accesses through AMD's raw buffers";
  let description = [{
    Takes copies, loads and stores. Ragged edges then need no branch: the
    hardware's range check drops the rows past the end, where rows follow one
    another in memory, and other elements get an offset that is out of range.
    What may not fit a buffer's 2 GiB stays as it is, with a remark. Returns its
    target.
  }];
  let results = (outs Optional<Handle>:$result);
}

def RewriteCopyAsLdsLoadOp : Heddle_Step<"rewrite_copy_as_lds_load", "onlyReads"> {
  let summary = "Makes copies go straight to LDS, on CDNA";
  let description = [{
    Lanes write consecutive addresses, so a ring's swizzle moves to the source.
    Waits count the loads that may stay in flight. A copy that must transpose,
    is too small for every thread to take part, or is out of a buffer's range
    stays as it is, with a remark. Returns its target.
  }];
  let results = (outs Optional<Handle>:$result);
}

def InterleaveInstructionsOp : Heddle_Step<"interleave_instructions", "onlyReads"> {
  let summary = "Spreads a loop's memory instructions among its MFMAs or WMMAs";
  let description = [{
    Scheduling barriers have each slice of K read while the one before it is
    multiplied, and the global loads issued before the first product. Refuses a
    kernel with neither instruction.
  }];
}

def OrderForChipletsOp : Heddle_Step<"order_for_chiplets", "onlyReads",
    Number<"chiplets">.arguments, Number<"chiplets">.format> {
  let summary = "Gives the blocks of each chiplet neighbouring tiles";
  let description = [{
    Blocks go to the chiplets in turn, and each chiplet has its own L2 cache.
    `chiplets` is the chip's own number by default: 8 for gfx942 and gfx950. With
    1, nothing changes.
  }];
}

def SwizzleSharedOp : Heddle_Step<"swizzle_shared", "onlyReads"> {
  let summary = "Permutes each ring's elements to avoid bank conflicts";
  let description = [{
    The swizzle is derived from the accesses that the kernel has now, so this
    comes after the step that picks the matrix instruction.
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
    `print_stages` shows the stage table in a remark. A wgmma is left
    running into the next iteration. Returns the new loop.

    Refuses if the slots do not fit the chip, or the loop may write what it
    copies. With `failures(suppress)` it then succeeds, and changes nothing.

    In a hand-written loop, cp.async runs ahead into shared memory, and a plain
    load into registers. A buffer must provably have room, or else carry nothing
    from one iteration to the next, so that it can grow.
  }];
  let results = (outs Optional<Handle>:$result);
  let assemblyFormat = FormatWithFailures<Number<"stages">.format>.format;
}

def PrefetchFragmentsOp : Heddle_Step<"prefetch_fragments", "onlyReads"> {
  let summary = "Reads the next fragments while the current ones multiply";
  let description = [{
    Splits a `tile.mma` into slices of one instruction's K, each read one slice
    early. In a pipelined loop, the last slice overlaps the wait and the first
    reads of the next iteration. Refuses operands that are not staged.
  }];
}

def SpecializeWarpsOp : Heddle_Step<"specialize_warps", "onlyReads",
    !con(Number<"producer_registers">.arguments, Failures)> {
  let summary = "Leaves the TMA copies to a producer warp";
  let description = [{
    Adds a warp that acquires and fills slots, so that the others only wait,
    compute and release. Where the consumers would gain registers, it is a
    warpgroup that keeps `producer_registers` (default 40) by `setmaxnreg`.
    Refuses a kernel with no TMA copy, or with no room for the producer.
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
  }];
}

def FormClustersOp : Heddle_Step<"form_clusters", "onlyReads", Failures> {
  let summary = "Lets the blocks of a cluster share their loads, by multicast";
  let description = [{
    The blocks that `tile_to_blocks` stacked with `cluster_m` become a cluster.
    Of a tile that they all read, each fetches a part for all. Refuses a grid
    without such stacks, and a kernel with no TMA copy to share.
  }];
  let assemblyFormat = FormatWithFailures<"">.format;
}

def OverlapEpilogueOp : Heddle_Step<"overlap_epilogue", "onlyReads"> {
  let summary = "Stores results by TMA, while the block goes on";
  let description = [{
    A result passes through shared memory in slices, by `stmatrix` for 16-bit
    types and vector stores for the others. A store that TMA cannot make stays
    as it is, with a remark, for `coalesce_stores` to take.
  }];
}

def CoalesceStoresOp : Heddle_Step<"coalesce_stores", "onlyReads"> {
  let summary = "Stores results in whole rows, as wide as alignment allows";
  let description = [{
    A result whose layout would scatter its stores first passes through shared
    memory, in slices that reuse the space of the rings.
  }];
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

def DistributeOp : Heddle_Step<"distribute", "consumes"> {
  let summary = "Turns a tile kernel into a gpu.func and its launch";
  let description = [{
    Assigns layouts, lays out shared memory and places barriers. Returns the
    `gpu.func`. Only upstream dialects remain. Succeeds on an empty handle.
  }];
  let results = (outs Optional<Handle>:$function);
}

include "QueryOps.td"
