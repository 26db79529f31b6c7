//===- ThreadSteps.td - Steps to threads -------------------*- tablegen -*-===//
//
// HeddleOps.td includes this.
//
//===----------------------------------------------------------------------===//

def DistributeOp : Heddle_Step<"distribute", "consumes"> {
  let summary = "Lowers a tile kernel to a per-thread gpu.func and its launch";
  let description = [{
    Decides which thread holds each element of each tile, allocates shared
    memory and inserts barriers. A tile that its users need in two different
    layouts is converted through shared memory. Only upstream dialects remain
    afterwards.

    Needs: a `tile.kernel`. It succeeds on an empty handle.

    Consumes: its target.

    Returns: the `gpu.func`.

    Refuses:

    - a kernel that needs more shared memory than the chip has
    - an op that cannot be distributed over threads
    - a product that was divided among a different number of warps than the
      kernel has
    - an access to a memref that is defined inside the kernel
  }];
  let results = (outs Optional<Handle>:$function);
}

def LaunchPerElementOp : Heddle_Step<"launch_per_element", "onlyReads"> {
  let summary =
      "Gives each op that cannot be tiled a kernel with one thread per element";
  let description = [{
    This is the fallback for ops that `to_tiles` cannot convert, such as a
    scatter, or an op with `floordiv` or `mod` in an index. It also takes any
    look-up that is still left. One thread runs the op's body for each output
    element, and nothing is fused. Each such op gets a remark.

    Needs: any op, with its linalg on buffers. It succeeds if there is nothing
    to launch, and does nothing while any op is marked `heddle.later`.

    Consumes: nothing.

    Returns: a `gpu.func` for each such op.

    Refuses:

    - a body with anything but arith, math, indices, loads, assertions, `scf.if`
      and `scf.for`
    - an output that is not indexed by exactly the parallel loops
    - an output that may overlap another buffer that the op uses
    - elements that are not floats or signless integers
  }];
  let results = (outs Optional<Handle>:$functions);
}

def MergeLaunchesOp : Heddle_Step<"merge_launches", "onlyReads"> {
  let summary = "Runs kernels that are independent of each other in one launch";
  let description = [{
    The new kernel's grid is theirs put end to end, and a block's index says
    which of them it runs. This saves launches and fills waves, as for the
    projections of Q, K and V.

    Kernels merge if `distribute` has made them, their grids are static, and
    their blocks have the same size. One with many blocks does not join another
    that needs much more shared memory, nor one that asserts another that uses
    any.

    Needs: a function, or an op around functions. It does nothing while any op
    is marked `heddle.later`.

    Consumes: nothing.

    Returns: each new `gpu.func`.

    Refuses: a target with no function.
  }];
  let results = (outs Optional<Handle>:$functions);
}
