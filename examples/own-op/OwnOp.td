include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def DivideByMultiplyingOp : Op<Transform_Dialect, "own.divide_by_multiplying", [
    DeclareOpInterfaceMethods<TransformOpInterface>,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Turns each division by a constant into a multiplication";
  let description = [{
    Refuses a divisor whose reciprocal is not exact, since results would change.
  }];
  let cppNamespace = "::own";
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
}
