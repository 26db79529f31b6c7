//===- Combine.h - A reduction's combiner on tiles --------------*- C++ -*-===//

#ifndef HEDDLE_LINALG_TOTILES_COMBINE_H
#define HEDDLE_LINALG_TOTILES_COMBINE_H

#include "Linalg/Combiner.h"
#include "mlir/IR/Builders.h"

namespace heddle {

/// Builds one op's reduction or scan along `axis` of tiles, of which the first
/// `bound` elements exist.
struct TileCombiner {
  using Tiles = llvm::SmallVector<mlir::Value>;

  /// Returns `totals` combined with all of `terms`.
  Tiles reduce(mlir::ValueRange totals, mlir::ValueRange terms) const;
  /// Returns `totals` combined with the terms up to each one.
  Tiles scan(mlir::ValueRange totals, mlir::ValueRange terms) const;
  /// Returns the last elements of `scanned` that exist, or else `totals`.
  Tiles takeLast(mlir::ValueRange totals, mlir::ValueRange scanned) const;
  /// Combines only each `run` of terms. The combiner must have identities.
  Tiles reduceRuns(mlir::ValueRange terms, int64_t run) const;

  mlir::ImplicitLocOpBuilder &b;
  const Combiner &combiner;
  unsigned axis;
  /// Null if all do.
  mlir::Value bound;
};

/// A tile.reduce of each `run` along `axis`, whose combiner `body` builds.
llvm::SmallVector<mlir::Value> createReduce(
    mlir::ImplicitLocOpBuilder &b, mlir::ValueRange sources, unsigned axis,
    int64_t run,
    llvm::function_ref<llvm::SmallVector<mlir::Value>(
        mlir::ImplicitLocOpBuilder &, mlir::ValueRange, mlir::ValueRange)>
        body);

} // namespace heddle

#endif // HEDDLE_LINALG_TOTILES_COMBINE_H
