//===- TileSizes.h - The tile that a grid was cut into ----------*- C++ -*-===//

#ifndef HEDDLE_LINALG_TILESIZES_H
#define HEDDLE_LINALG_TILESIZES_H

#include "Analysis/Contraction.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace heddle {

/// The M and N that `grid` was cut with, and then K if that was too. Empty if
/// `grid` is null, or tile_to_blocks did not make it.
llvm::ArrayRef<int64_t> getRecordedSizes(mlir::scf::ForallOp grid);
void recordSizes(mlir::scf::ForallOp grid, llvm::ArrayRef<int64_t> sizes);

/// The op that those sizes are of: the one that was recorded, or else the first
/// with the most reduction loops. Null if `grid` has no linalg op.
mlir::linalg::LinalgOp findRoot(mlir::scf::ForallOp grid);
void recordRoot(mlir::scf::ForallOp grid, mlir::linalg::LinalgOp root);

/// Marks a grid that tile_rows made. Its contractions are sums like any other,
/// and each op that has all of its loops has the one along the rows last. That
/// holds of all its ops only while the mark is a unit attribute.
constexpr llvm::StringLiteral kRowsAttr = "heddle.rows";

/// M, N and K for the block whose main op is `root`. Each is the one `given`,
/// or else the one that `grid` records, or else 0. Refuses a given size above
/// the recorded one, which would only be padding.
llvm::Expected<std::array<int64_t, 3>>
findTileSizes(mlir::scf::ForallOp grid, mlir::linalg::LinalgOp root,
              llvm::ArrayRef<std::optional<int64_t>> given);

} // namespace heddle

#endif // HEDDLE_LINALG_TILESIZES_H
