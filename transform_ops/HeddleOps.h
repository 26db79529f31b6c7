//===- HeddleOps.h - The transform.heddle ops -------------------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORM_OPS_HEDDLEOPS_H
#define HEDDLE_TRANSFORM_OPS_HEDDLEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Transform/IR/TransformAttrs.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/OpImplementation.h"

#define GET_OP_CLASSES
#include "transform_ops/HeddleOps.h.inc"

namespace heddle {

/// Registers the transform ops, and the dialects that they produce.
void registerHeddle(mlir::DialectRegistry &registry);

} // namespace heddle

#endif // HEDDLE_TRANSFORM_OPS_HEDDLEOPS_H
