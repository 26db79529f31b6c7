//===- BlockPlan.h - Where a block's ops lie in its tiles -------*- C++ -*-===//

#ifndef HEDDLE_LINALG_TOTILES_BLOCKPLAN_H
#define HEDDLE_LINALG_TOTILES_BLOCKPLAN_H

#include "Analysis/Contraction.h"
#include "Layout/Coord.h"
#include "Linalg/Combiner.h"
#include "Linalg/Windows.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace heddle {

/// An operand as a tile.
struct TileView {
  Window window;
  /// The dimension that the tile's rows and columns walk; -1 for none.
  std::array<int64_t, 2> dims;
  /// The rows and columns that exist.
  std::array<mlir::OpFoldResult, 2> bounds;
  Coord shape;
};

/// How the loops of an op lie along the sides of its tiles.
struct Placement {
  /// The loops that the rows and the columns walk, and a product's K; -1 for
  /// none. Any other loop has one step.
  std::array<int, 2> sides = {-1, -1};
  int depth = -1;
  Coord shape;
  std::array<mlir::OpFoldResult, 2> bounds;
  /// For a product of tiles, with the factor that has the rows first.
  std::optional<Contraction> product;
  /// For a reduction along the side `axis`. With neither, an op goes element by
  /// element.
  std::optional<Combiner> combiner;
  unsigned axis = 1;
};

/// A window that the block writes. It stays in registers to the end of `home`.
struct Slot {
  TileView view;
  mlir::Block *home;
  mlir::Location loc;
  /// Whether the grid allocates its buffer, and whether anything but this slot
  /// may read that.
  bool isPrivate, isShared;
};

/// Gives each op of a grid its tiles. Sizes and sides spread from the op that
/// the grid was cut for, along the buffers that the ops share.
class BlockPlan {
public:
  /// `given` is M, N and K, as findTileSizes takes them.
  static llvm::Expected<BlockPlan>
  compute(mlir::scf::ForallOp grid,
          llvm::ArrayRef<std::optional<int64_t>> given, int64_t threads);

  llvm::MapVector<mlir::Operation *, Placement> placements;
  llvm::DenseMap<mlir::OpOperand *, TileView> views;
  llvm::SmallVector<Slot, 0> slots;
  /// The number of the slot of each operand that has one.
  llvm::DenseMap<mlir::OpOperand *, unsigned> slotNumbers;

private:
  /// What is known of one loop of an op.
  struct Loop {
    mlir::OpFoldResult extent;
    bool reduces = false;
    /// The side of its tiles, or 0, and which side that is, or -1.
    int64_t size = 0;
    int side = -1;
    /// Whether a tile in registers has it on that side.
    bool isHeld = false;
  };
  using Loops = llvm::SmallVector<Loop>;

  BlockPlan(mlir::scf::ForallOp grid, int64_t threads)
      : grid(grid), threads(threads) {}

  Loops describeLoops(mlir::Operation *op) const;
  llvm::Error placeRoot(mlir::linalg::LinalgOp root,
                        llvm::ArrayRef<std::optional<int64_t>> given);
  /// 2 if `op` exchanges data with a placed op, 1 if both only read a buffer.
  int getCloseness(mlir::Operation *op) const;
  llvm::Error placeByNeighbors(mlir::Operation *op);
  /// `spare` is the size of a side that no loop walks.
  llvm::Error place(mlir::Operation *op, Loops loops, Coord spare);
  llvm::Error sizeWholeLoops(mlir::Operation *op, Loops &loops,
                             bool isProduct) const;
  llvm::Error addViews(mlir::Operation *op, const Loops &loops);
  llvm::Error findSlots();

  mlir::scf::ForallOp grid;
  int64_t threads;
  llvm::DenseMap<mlir::OpOperand *, Window> windows;
  llvm::DenseSet<mlir::Value> written;
};

} // namespace heddle

#endif // HEDDLE_LINALG_TOTILES_BLOCKPLAN_H
