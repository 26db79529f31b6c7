//===- SwapFactors.h - A product, computed as its transpose -----*- C++ -*-===//

#ifndef HEDDLE_LINALG_SWAPFACTORS_H
#define HEDDLE_LINALG_SWAPFACTORS_H

#include "Support/Rewrite.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace heddle {

PlannedRewrite planSwapFactors(mlir::linalg::LinalgOp op);

} // namespace heddle

#endif // HEDDLE_LINALG_SWAPFACTORS_H
