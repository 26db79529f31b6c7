//===- Accesses.h - What a kernel's ops read and write ----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_ACCESSES_H
#define HEDDLE_THREADS_HANDWRITTEN_ACCESSES_H

#include "Threads/HandWritten/Ranges.h"

namespace heddle {

/// A box of a memref's elements that one op touches.
struct Access {
  mlir::Operation *op;
  mlir::Value memref;
  bool writes;
  /// The box's first element, and its size along each of the memref's
  /// dimensions. Both are empty if it may be anywhere.
  llvm::SmallVector<mlir::Value> indices;
  llvm::SmallVector<int64_t> extents;

  /// The bytes of its buffer that it may touch.
  Interval getBytes(RangeEvaluator &ranges) const;
};

/// All that an op, and those inside it, do besides computing.
struct Effects {
  explicit Effects(mlir::Operation *op);

  /// The first access that may overlap `access`, where either writes.
  const Access *findConflict(const Access &access) const;

  llvm::SmallVector<Access> accesses;
  /// An op that makes threads meet, and one that may do anything; or null.
  mlir::Operation *meeting = nullptr, *unknown = nullptr;
  /// Whether it commits or awaits a group of cp.async.
  bool countsGroups = false;
};

/// The accesses of `op` itself; nothing if they are not known.
std::optional<llvm::SmallVector<Access>> getAccesses(mlir::Operation *op);

/// A barrier that every thread of the block must reach.
bool isBlockBarrier(mlir::Operation *op);

/// A linalg op on buffers, or a memref.copy. Threads that reach one with the
/// same operands do it once, together, between two barriers.
bool isCollective(mlir::Operation *op);

/// Any op that may order the accesses of some threads.
bool isMeeting(mlir::Operation *op);

/// Whether the two may touch the same bytes, in any threads and at any time.
bool mayOverlap(const Access &a, const Access &b);

/// Whether they cannot, where one thread makes both with the same values.
bool areApartInThread(const Access &a, const Access &b);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_ACCESSES_H
