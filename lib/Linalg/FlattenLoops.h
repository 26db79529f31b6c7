//===- FlattenLoops.h - From many loops to few ------------------*- C++ -*-===//

#ifndef HEDDLE_LINALG_FLATTENLOOPS_H
#define HEDDLE_LINALG_FLATTENLOOPS_H

#include "Linalg/FusionGroup.h"
#include "mlir/IR/PatternMatch.h"

namespace heddle {

/// Rebuilds `group` on as few loops as its operands allow, with no regard to a
/// product's M and N: first the parallel loops, and then one for the rows, in
/// the members that have those. Returns each member's successor, in order.
llvm::SmallVector<std::pair<mlir::Operation *, mlir::linalg::LinalgOp>>
flattenAsSums(mlir::RewriterBase &rewriter, mlir::linalg::LinalgOp root,
              const FusionGroup &group);

} // namespace heddle

#endif // HEDDLE_LINALG_FLATTENLOOPS_H
