//===- BlockCopy.h - A block's copy, as TMA would make it -------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_BLOCKCOPY_H
#define HEDDLE_THREADS_HANDWRITTEN_BLOCKCOPY_H

#include "mlir/IR/OpDefinition.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// A linalg or memref copy between a tile in shared memory and a window of a
/// tensor that the host knows.
struct BlockCopy {
  /// The source and the destination, if `op` is a copy of any kind.
  static std::optional<std::pair<mlir::Value, mlir::Value>>
  getEnds(mlir::Operation *op);

  /// Refuses what TMA cannot do.
  static llvm::Expected<BlockCopy> analyze(mlir::Operation *op);

  /// TMA's rule for the shared address of a box.
  static constexpr int64_t kBoxAlignment = 128;

  bool isStore;
  mlir::TypedValue<mlir::MemRefType> tile, tensor;
  /// For each dimension of the tensor, the terms of the window's origin.
  llvm::SmallVector<llvm::SmallVector<mlir::OpFoldResult, 2>> origin;
  /// For each dimension of the tile, the tensor's, and the size of all boxes
  /// but the last.
  llvm::SmallVector<int64_t> dims, box;
};

/// Whether the host that launches `kernel` has `value`, or could compute it.
bool isKnownToHost(mlir::Value value, mlir::Operation *kernel,
                   unsigned depth = 0);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_BLOCKCOPY_H
