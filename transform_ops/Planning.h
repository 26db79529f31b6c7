//===- Planning.h - What the ops on tile kernels share ----------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORM_OPS_PLANNING_H
#define HEDDLE_TRANSFORM_OPS_PLANNING_H

#include "Support/Refusal.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/Transform/IR/TransformAttrs.h"
#include "transform_ops/StepRunner.h"

namespace heddle {

inline bool suppresses(mlir::transform::FailurePropagationMode mode) {
  return mode == mlir::transform::FailurePropagationMode::Suppress;
}

/// Under `failures(suppress)`, a refusal becomes a remark that starts with
/// `outcome`, and `op` stays as it is.
inline PlannedRewrite orRemark(PlannedRewrite planned,
                               mlir::transform::FailurePropagationMode mode,
                               mlir::Operation *op, llvm::StringRef outcome) {
  if (planned || !suppresses(mode))
    return planned;
  mlir::Diagnostic why = toDiagnostic(planned.takeError(), op->getLoc());
  mlir::emitRemark(op->getLoc(), outcome + ": " + why.str());
  return keep(op);
}

inline void
planKernels(StepRunner &runner,
            llvm::function_ref<PlannedRewrite(tile::KernelOp)> step) {
  runner.planEach(runner.find(llvm::IsaPred<tile::KernelOp>,
                              "tile.kernel; to_tiles makes those from linalg"),
                  [&](mlir::Operation *kernel) {
                    return step(cast<tile::KernelOp>(kernel));
                  });
}

} // namespace heddle

#endif // HEDDLE_TRANSFORM_OPS_PLANNING_H
