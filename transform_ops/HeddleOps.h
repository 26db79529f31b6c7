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

/// Gets a step's name and place, once the payload that it left has been
/// checked.
using StepCallback = llvm::function_ref<void(llvm::StringRef, mlir::Location)>;

/// Lets whoever runs a schedule hear from each `check_payload`.
struct StepObserver : mlir::transform::TransformState::Extension {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StepObserver)

  StepObserver(mlir::transform::TransformState &state, StepCallback afterStep)
      : Extension(state), afterStep(afterStep) {}

  StepCallback afterStep;
};

/// Registers the transform ops, and the dialects that they produce.
void registerHeddle(mlir::DialectRegistry &registry);

} // namespace heddle

#endif // HEDDLE_TRANSFORM_OPS_HEDDLEOPS_H
