//===- Steps.h - Steps on kernels that users wrote --------------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_STEPS_H
#define HEDDLE_THREADS_HANDWRITTEN_STEPS_H

#include "Tile/Steps/Steps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace heddle {

/// Of the loops at or in `targets`, the innermost that both fill and read
/// shared memory, and any other target that fills it.
llvm::SmallVector<mlir::Operation *>
findCopyLoops(llvm::ArrayRef<mlir::Operation *> targets);
PlannedRewrite planLoopPipeline(mlir::scf::ForOp loop, PipelineOptions options);

PlannedRewrite planLaunchProduct(mlir::linalg::LinalgOp op,
                                 MatrixOptions options);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_STEPS_H
