//===- ThreadSteps.td - Steps to threads -------------------*- tablegen -*-===//
//
// HeddleOps.td includes this.
//
//===----------------------------------------------------------------------===//

def DistributeOp : Heddle_Step<"distribute", "consumes"> {
  let summary = "Lowers a tile kernel to a per-thread gpu.func and its launch";
  let description = [{
    Decides which thread holds each element of each tile, allocates shared
    memory and inserts barriers. Only upstream dialects remain afterwards.

    Needs: a `tile.kernel`. It succeeds on an empty handle.

    Consumes: its target.

    Returns: the `gpu.func`.

    Refuses:

    - a kernel that needs more shared memory than the chip has
    - a tile that its users need in two different register layouts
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
    This is the fallback for ops that `to_tiles` cannot convert: gathers, such
    as an embedding lookup, and ops with `floordiv` or `mod` in an index. One
    thread runs the op's body for each output element, and nothing is fused.
    Each such op gets a remark.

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
