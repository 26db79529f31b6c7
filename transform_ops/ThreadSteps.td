//===- ThreadSteps.td - Steps to threads -------------------*- tablegen -*-===//
//
// HeddleOps.td includes this.
//
//===----------------------------------------------------------------------===//

def DistributeOp : Heddle_Step<"distribute", "consumes"> {
  let summary = "Turns a tile kernel into a gpu.func and its launch";
  let description = [{
    Assigns layouts, lays out shared memory and places barriers. Only upstream
    dialects remain.

    Needs: a `tile.kernel`. It succeeds on an empty handle.

    Consumes: its target.

    Returns: the `gpu.func`.

    Refuses:

    - a kernel that needs more shared memory than the chip has
    - a tile that is needed in two layouts, or an op with no form on threads
    - a product divided among another number of warps than its kernel has
    - an access to a memref that is made inside the kernel
  }];
  let results = (outs Optional<Handle>:$function);
}

def LaunchPerElementOp : Heddle_Step<"launch_per_element", "onlyReads"> {
  let summary = "Launches the linalg that has no form on tiles";
  let description = [{
    That is an op that looks elements up, such as an embedding, or one with
    `floordiv` or `mod` in an index. A thread runs the body for each element of
    the output, and nothing is fused. Each such op gets a remark.

    Needs: any op, with linalg on buffers. It succeeds if there is no such op,
    and waits while one is marked `heddle.later`.

    Consumes: nothing.

    Returns: a `gpu.func` for each such op.

    Refuses:

    - a body with more than arith, math, indices, loads, assertions, `scf.if`
      and `scf.for`
    - an output that is not indexed by each parallel loop, and no other
    - an output that may overlap something else that the op uses
    - elements that are not floats or signless integers
  }];
  let results = (outs Optional<Handle>:$functions);
}
