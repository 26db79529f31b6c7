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
