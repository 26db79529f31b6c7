//===- Promotion.h - Operands that were copied to be used -------*- C++ -*-===//

#ifndef HEDDLE_LINALG_TOTILES_PROMOTION_H
#define HEDDLE_LINALG_TOTILES_PROMOTION_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace heddle {

/// An operand that an op takes from a copy, as upstream's `promote` and `pad`
/// leave it. A tile is already such a copy, so a kernel loads from the
/// original.
struct Promotion {
  mlir::OpOperand *operand;
  mlir::Value original;
  /// The fill, the copies and the deallocation.
  llvm::SmallVector<mlir::Operation *> upkeep;
  /// Whether the copy has zeros beyond the original's edges.
  bool isPadded;
};

llvm::SmallVector<Promotion> findPromotions(mlir::scf::ForallOp grid);

/// Gives the ops their originals back, and erases the copies.
void undoPromotions(mlir::RewriterBase &rewriter, mlir::scf::ForallOp grid,
                    llvm::ArrayRef<Promotion> promotions);

} // namespace heddle

#endif // HEDDLE_LINALG_TOTILES_PROMOTION_H
