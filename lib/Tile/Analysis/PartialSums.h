//===- PartialSums.h - A loop whose parts can be merged ---------*- C++ -*-===//

#ifndef HEDDLE_TILE_ANALYSIS_PARTIALSUMS_H
#define HEDDLE_TILE_ANALYSIS_PARTIALSUMS_H

#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// A kernel's one loop, which carries only sums, and perhaps the running
/// maximum of an online softmax by which those are rescaled. Any ranges of its
/// trips can then run apart, and be merged.
struct PartialSums {
  static llvm::Expected<PartialSums> find(tile::KernelOp kernel);

  /// What a range starts from: zeros, and the maximum's first value.
  llvm::SmallVector<mlir::Value>
  createIdentity(mlir::ImplicitLocOpBuilder &b) const;
  /// Each of `states` has a tile for each value that the loop carries.
  llvm::SmallVector<mlir::Value>
  merge(mlir::ImplicitLocOpBuilder &b,
        llvm::ArrayRef<llvm::SmallVector<mlir::Value>> states) const;

  mlir::scf::ForOp loop;
  /// Which of the carried values is the maximum.
  std::optional<unsigned> maximum;
  /// What takes a sum from the maximum before a trip to the one after it.
  mlir::Value rescale;

private:
  llvm::Error checkSum(unsigned place);
};

} // namespace heddle

#endif // HEDDLE_TILE_ANALYSIS_PARTIALSUMS_H
