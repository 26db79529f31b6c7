//===- ThreadCopy.h - A thread's copy to shared memory ----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_THREADCOPY_H
#define HEDDLE_THREADS_HANDWRITTEN_THREADCOPY_H

#include "Threads/HandWritten/Accesses.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// A load or a store, in any of its spellings.
struct Transfer {
  static std::optional<Transfer> match(mlir::Operation *op);

  mlir::Operation *op;
  /// What is loaded or stored; a vector runs along the memref's last
  /// dimensions, if `isMinorIdentity`.
  mlir::Value value, memref;
  mlir::ValueRange indices;
  bool writes;
  mlir::Value mask, padding;
  bool isMinorIdentity = true;
  /// For each dimension of the vector; empty if all are.
  llvm::SmallVector<bool> inBounds;

  /// A scalar counts as one element.
  llvm::SmallVector<int64_t> getShape() const;
  bool mayLeaveBounds() const { return llvm::is_contained(inBounds, false); }
};

/// A mask that is true in a box at the origin, or nowhere.
struct BoxMask {
  static std::optional<BoxMask> match(mlir::Value mask);

  llvm::SmallVector<mlir::OpFoldResult> sizes;
  /// The mask is a slice of a larger one: it is all false unless each position
  /// is below its size.
  llvm::SmallVector<std::pair<mlir::OpFoldResult, mlir::OpFoldResult>> slices;
};

/// A store to shared memory of what a load gave.
struct ThreadCopy {
  static std::optional<ThreadCopy> match(mlir::Operation *store);

  /// The bytes of each cp.async that can replace it, at the place of the store.
  llvm::Expected<int64_t> getAsyncBytes() const;

  Transfer load, store;
};

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_THREADCOPY_H
