//===- Siblings.h - Two products of one input, whose results meet -*- C++
//-*-===//

#ifndef HEDDLE_LINALG_SIBLINGS_H
#define HEDDLE_LINALG_SIBLINGS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace heddle {

/// The pairs among `products` that multiply one lhs, have the same loops, and
/// go into one elementwise op, as in a gated MLP. With the first tiled, the
/// second can be fused into its loop.
llvm::SmallVector<std::array<mlir::Operation *, 2>>
findSiblings(llvm::ArrayRef<mlir::Operation *> products);

} // namespace heddle

#endif // HEDDLE_LINALG_SIBLINGS_H
