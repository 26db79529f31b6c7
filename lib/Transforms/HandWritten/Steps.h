//===- Steps.h - Steps on kernels that users wrote --------------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORMS_HANDWRITTEN_STEPS_H
#define HEDDLE_TRANSFORMS_HANDWRITTEN_STEPS_H

#include "Transforms/Steps.h"

namespace heddle {

/// Whether `op` stores to shared memory what a load gave.
bool isThreadCopy(mlir::Operation *op);
PlannedRewrite planAsyncCopies(llvm::ArrayRef<mlir::Operation *> stores,
                               bool bypassL1);

/// Of the loops at or in `targets`, the innermost that both fill and read
/// shared memory, and any other target that fills it.
llvm::SmallVector<mlir::Operation *>
findCopyLoops(llvm::ArrayRef<mlir::Operation *> targets);
PlannedRewrite planLoopPipeline(mlir::scf::ForOp loop, PipelineOptions options);

PlannedRewrite planLaunchProduct(mlir::linalg::LinalgOp op,
                                 MatrixOptions options);

/// Whether `op` is a linalg or memref copy in a hand-written kernel.
bool isBlockCopy(mlir::Operation *op);
PlannedRewrite planTensorCopies(llvm::ArrayRef<mlir::Operation *> copies,
                                TmaOptions options);

} // namespace heddle

#endif // HEDDLE_TRANSFORMS_HANDWRITTEN_STEPS_H
