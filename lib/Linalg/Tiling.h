//===- Tiling.h - A grid of blocks for a group of ops -----------*- C++ -*-===//

#ifndef HEDDLE_LINALG_TILING_H
#define HEDDLE_LINALG_TILING_H

#include "Analysis/Contraction.h"
#include "Linalg/Steps.h"

namespace heddle {

/// Some ops that are tiled as one, over a one-dimensional grid, or one whose
/// second dimension is a block's rank in its cluster.
class BlockTiling {
public:
  BlockTiling(mlir::linalg::LinalgOp root, LoopRoles roles, Coord tile,
              BlockOrder order = {});

  /// Adds an op, the root too, that comes after those added so far. `loops` has
  /// the root's loop for each of its own.
  void add(mlir::linalg::LinalgOp op, llvm::ArrayRef<unsigned> loops) {
    members.emplace_back(op, loops);
  }
  void add(const FusionGroup &group);
  /// Gives the blocks at index i of the root's first loop only the i-th range
  /// of this `length` along K.
  void takeParts(mlir::OpFoldResult length) { partLength = length; }

  /// Refuses a tile or an order that no grid can have, and an op that is in
  /// one.
  llvm::Error check();
  mlir::scf::ForallOp apply(mlir::RewriterBase &rewriter);

private:
  /// The extent of one cluster along a parallel loop.
  int64_t getClusterStep(int loop) const {
    return steps[loop] * (loop == roles.row ? clusterRows : 1);
  }
  /// The number of blocks, as far as the static sizes tell.
  uint64_t getLeastBlocks();
  llvm::SmallVector<mlir::Value>
  getTileIndices(mlir::ImplicitLocOpBuilder &b, mlir::Value block,
                 llvm::ArrayRef<mlir::Value> counts) const;

  mlir::linalg::LinalgOp root;
  llvm::SmallVector<
      std::pair<mlir::linalg::LinalgOp, llvm::SmallVector<unsigned>>>
      members;
  LoopRoles roles;
  Coord tile;
  BlockOrder order;
  int64_t clusterRows = 1;
  /// The extent of one block along each parallel loop.
  llvm::SmallVector<int64_t> steps;
  mlir::OpFoldResult partLength;
};

/// Refuses a side that no tile can have.
llvm::Error checkTileSide(mlir::Operation *op, int64_t size);

/// Builds the part of `op` at these `offsets` and `sizes` of its loops, which
/// handles to `op` then point to, and erases `op`.
mlir::linalg::LinalgOp replaceByTile(mlir::RewriterBase &rewriter,
                                     mlir::OpBuilder &b,
                                     mlir::linalg::LinalgOp op,
                                     llvm::ArrayRef<mlir::OpFoldResult> offsets,
                                     llvm::ArrayRef<mlir::OpFoldResult> sizes);

/// The smaller of `step` and what is left of `extent` from `offset` on, which
/// is a multiple of `step`.
mlir::OpFoldResult getTileSize(mlir::ImplicitLocOpBuilder &b,
                               mlir::OpFoldResult extent,
                               mlir::OpFoldResult offset, int64_t step);

} // namespace heddle

#endif // HEDDLE_LINALG_TILING_H
