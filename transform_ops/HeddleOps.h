//===- HeddleOps.h - The transform.heddle ops -------------------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORM_OPS_HEDDLEOPS_H
#define HEDDLE_TRANSFORM_OPS_HEDDLEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Transform/IR/TransformAttrs.h"
#include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/OpImplementation.h"

namespace heddle {
class StepRunner;
} // namespace heddle

#define GET_OP_CLASSES
#include "transform_ops/HeddleOps.h.inc"

namespace heddle {

/// Lets whoever runs a schedule hear from each `begin_step` and
/// `check_payload`.
struct StepObserver : mlir::transform::TransformState::Extension {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StepObserver)

  using Begin = llvm::function_ref<void(mlir::Operation *,
                                        llvm::ArrayRef<mlir::Operation *>)>;
  using End = llvm::function_ref<mlir::LogicalResult(mlir::Operation *)>;

  StepObserver(mlir::transform::TransformState &state, Begin begin, End end)
      : Extension(state), begin(begin), end(end) {}

  /// Gets a step and its targets.
  Begin begin;
  /// Checks the payload that a step has left. A failure ends the schedule.
  End end;
};

/// Registers the transform ops, and the dialects that they produce.
void registerHeddle(mlir::DialectRegistry &registry);

} // namespace heddle

#endif // HEDDLE_TRANSFORM_OPS_HEDDLEOPS_H
