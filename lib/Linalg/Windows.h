//===- Windows.h - The part of a buffer that a block covers -----*- C++ -*-===//

#ifndef HEDDLE_LINALG_WINDOWS_H
#define HEDDLE_LINALG_WINDOWS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// What a subview, or a chain of them, covers of its buffer.
struct Window {
  /// Looks through the subviews that are made inside `grid`.
  static llvm::Expected<Window> get(mlir::Value view, mlir::Operation *grid);

  bool isSameAlong(unsigned dim, const Window &other) const;
  bool operator==(const Window &other) const;
  /// The innermost block that defines a part of it, if that is in `grid`, and
  /// otherwise the grid's own. It is the same window throughout that block.
  mlir::Block *getHome(mlir::Operation *grid) const;

  mlir::Value buffer;
  /// For each dimension, the nonzero terms that add up to the offset.
  llvm::SmallVector<llvm::SmallVector<mlir::OpFoldResult, 2>> offsets;
  /// Null for the whole of a dynamic dimension.
  llvm::SmallVector<mlir::OpFoldResult> sizes;
};

/// Whether two sizes or offsets, which may be null, are provably equal.
bool isSameNumber(mlir::OpFoldResult a, mlir::OpFoldResult b);
/// The most that `size` can be, if that is known.
std::optional<int64_t> getLargest(mlir::OpFoldResult size);

/// Whether `op` is a linalg op or a tile.softmax_step: what a block computes
/// with. The next three take either.
bool isBlockOp(mlir::Operation *op);
/// The operands of `op` that are buffers.
llvm::SmallVector<mlir::OpOperand *> getBufferOperands(mlir::Operation *op);
mlir::AffineMap getIndexingMap(mlir::OpOperand &operand);
bool isOutput(mlir::OpOperand &operand);
/// Those inside `scope`, in order.
llvm::SmallVector<mlir::Operation *> getBlockOps(mlir::Operation *scope);

/// Moves the index arithmetic, the views and the allocations of `block` to its
/// start, and returns the first op after them.
mlir::Operation *hoistIndexing(mlir::Block &block);

} // namespace heddle

#endif // HEDDLE_LINALG_WINDOWS_H
