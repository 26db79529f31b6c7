//===- SharedMemory.h - A thread's shared accesses --------------*- C++ -*-===//

#ifndef HEDDLE_THREADS_DISTRIBUTE_SHAREDMEMORY_H
#define HEDDLE_THREADS_DISTRIBUTE_SHAREDMEMORY_H

#include "Layout/Exchange.h"
#include "Threads/Distribute/GlobalMemory.h"

namespace heddle {

/// A flat view of a part of shared memory, and the bytes before that part.
struct SharedBuffer {
  mlir::Value view;
  int64_t offset = 0;
};

/// One tile in shared memory, as one thread accesses it.
class SharedSlot {
public:
  /// The tile starts `start` elements, an i32, into the flat `buffer`.
  SharedSlot(ThreadBuilder &b, SharedBuffer buffer, mlir::Value start,
             SharedLayout shared);

  Fragment read(const SharedTransfer &transfer, Coord origin);
  void write(const Fragment &fragment, const SharedTransfer &transfer);

  const SharedLayout &getLayout() const { return shared; }
  /// Offsets count elements of this.
  mlir::Value getView() const { return buffer.view; }
  /// The offset, an i32, of the tile's first element.
  mlir::Value getStart() const { return start; }
  /// The offset at which the thread makes `access`, for a `position` relative
  /// to its own.
  mlir::Value getOffset(const SharedAccess &access, Coord position);

private:
  void storeMatrices(const SharedAccess &access,
                     llvm::ArrayRef<mlir::Value> scalars, Coord position);

  ThreadBuilder &b;
  SharedBuffer buffer;
  mlir::Value start;
  SharedLayout shared;
  mlir::Type element;
  int64_t elementBytes;
  /// `start` plus each distinct thread part of an offset.
  llvm::DenseMap<mlir::Value, mlir::Value> bases;
};

/// Moves `source` into the layout `plan.result`, through `scratch`.
Fragment exchange(ThreadBuilder &b, const Exchange &plan, SharedBuffer scratch,
                  Banks banks, const Fragment &source,
                  const RegisterLayout &sourceLayout);

} // namespace heddle

#endif // HEDDLE_THREADS_DISTRIBUTE_SHAREDMEMORY_H
