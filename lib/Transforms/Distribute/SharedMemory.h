//===- SharedMemory.h - A thread's shared accesses --------------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORMS_DISTRIBUTE_SHAREDMEMORY_H
#define HEDDLE_TRANSFORMS_DISTRIBUTE_SHAREDMEMORY_H

#include "Layout/Exchange.h"
#include "Transforms/Distribute/GlobalMemory.h"

namespace heddle {

/// One tile in shared memory, as one thread accesses it.
class SharedSlot {
public:
  /// The tile starts `start` elements, an i32, into the flat `buffer`.
  SharedSlot(ThreadBuilder &b, mlir::Value buffer, mlir::Value start,
             SharedLayout shared);

  Fragment read(const SharedTransfer &transfer, Coord origin);
  void write(const Fragment &fragment, const RegisterLayout &layout);
  /// Returns the tokens of the copies that every thread makes.
  llvm::SmallVector<mlir::Value>
  copyAsync(GlobalWindow &source, const RegisterLayout &layout, bool bypassL1);

private:
  mlir::Value getOffset(const SharedAccess &access, Coord position);

  ThreadBuilder &b;
  mlir::Value buffer, start;
  SharedLayout shared;
  mlir::Type element;
  int64_t elementBytes;
  /// `start` plus each distinct thread part of an offset.
  llvm::DenseMap<mlir::Value, mlir::Value> bases;
};

/// Moves `source` into the layout `plan.result`, through `scratch`.
Fragment exchange(ThreadBuilder &b, const Exchange &plan, mlir::Value scratch,
                  const Fragment &source, const RegisterLayout &sourceLayout);

} // namespace heddle

#endif // HEDDLE_TRANSFORMS_DISTRIBUTE_SHAREDMEMORY_H
