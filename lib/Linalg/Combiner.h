//===- Combiner.h - The part of a reduction that may be regrouped -*- C++
//-*-===//

#ifndef HEDDLE_LINALG_COMBINER_H
#define HEDDLE_LINALG_COMBINER_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// A reduction's body, as `totals = combine(totals, terms)`, where the terms do
/// not depend on the totals and partial totals can be combined like terms.
struct Combiner {
  /// Refuses a body whose result depends on how its terms are grouped.
  static llvm::Expected<Combiner> match(mlir::linalg::LinalgOp op);

  /// Builds the combination of `earlier` and `later`: scalars, or tiles of one
  /// shape.
  llvm::SmallVector<mlir::Value> apply(mlir::OpBuilder &b,
                                       mlir::ValueRange earlier,
                                       mlir::ValueRange later) const;

  /// The outputs that the reduction loop does not index. A scan has others too,
  /// which get what is computed from the totals so far.
  llvm::SmallVector<mlir::OpOperand *, 2> outputs;
  /// For each of `outputs`, these values of the body.
  llvm::SmallVector<mlir::Value, 2> totals, terms, results;
  /// The ops of the body that are independent of the totals, those that
  /// combine, and those of a scan that come after.
  llvm::SmallVector<mlir::Operation *> termOps, combiningOps, laterOps;
  /// If each total has one op to itself, such as a sum, the term that changes
  /// nothing. Otherwise this is empty, and the earlier of two must go first.
  llvm::SmallVector<mlir::TypedAttr, 2> identities;
  bool isScan = false;
  /// Whether combining a total with itself changes nothing.
  bool isIdempotent = false;
  /// What a NaN in the term `key` does that grouping would change.
  enum class NanRule : uint8_t {
    None,
    /// It is passed over, as by `x > max ? x : max`.
    Skipped,
    /// No later term changes the totals, as in torch-mlir's argmax.
    Final
  };
  NanRule nanRule = NanRule::None;
  unsigned key = 0;
};

/// Runs `combiner` on a few numbers, in the groupings that a kernel may take.
/// Returns whether all give what a loop would, and fills in what else that
/// shows.
bool sampleCombiner(Combiner &combiner);

/// Whether `op` is a linalg op that has one.
bool hasCombiner(mlir::Operation *op);

} // namespace heddle

#endif // HEDDLE_LINALG_COMBINER_H
