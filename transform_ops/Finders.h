//===- Finders.h - What several ops look for in a handle --------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORM_OPS_FINDERS_H
#define HEDDLE_TRANSFORM_OPS_FINDERS_H

#include "Analysis/Contraction.h"
#include "transform_ops/StepRunner.h"

namespace heddle {

/// The contractions in the targets, and not the other reductions beside them.
/// With none, it gives those, to be refused for what they lack.
inline llvm::SmallVector<mlir::Operation *>
findContractions(StepRunner &runner, llvm::StringRef what) {
  llvm::SmallVector<mlir::Operation *> reductions =
      runner.find(isReduction, what);
  auto products = llvm::filter_to_vector(reductions, [](mlir::Operation *op) {
    return isContraction(op, LoopForm::Linear);
  });
  return products.empty() ? reductions : products;
}

} // namespace heddle

#endif // HEDDLE_TRANSFORM_OPS_FINDERS_H
