include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def ReverseBlocksOp : Op<Transform_Dialect, "lesson.reverse_blocks", [
    DeclareOpInterfaceMethods<TransformOpInterface>,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Gives the first block the last tile, and so on";
  let description = [{
    Takes an `scf.forall`, or an op around some, and keeps its handle valid.
    Refuses a grid that has several dimensions, or does not count up from 0.
  }];
  let cppNamespace = "::lesson";
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
}
