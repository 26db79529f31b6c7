//===- GlobalMemory.h - A thread's global accesses --------------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORMS_DISTRIBUTE_GLOBALMEMORY_H
#define HEDDLE_TRANSFORMS_DISTRIBUTE_GLOBALMEMORY_H

#include "Tile/TileOps.h"
#include "Transforms/Distribute/ThreadBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace heddle {

/// A strided memref as a flat buffer. Offsets into it have the form
/// (block + thread) + constant, so that one pointer per operand serves a whole
/// loop, with the constants in the instructions.
struct FlatBuffer {
  mlir::Value buffer;
  mlir::Value offset;
  llvm::SmallVector<mlir::Value> strides;
};

/// The addresses and bounds of one global access by one thread.
class GlobalWindow {
public:
  /// `scalars` maps the access's operands into the kernel being built.
  GlobalWindow(ThreadBuilder &b, tile::GlobalAccess access,
               const FlatBuffer &flat, const mlir::IRMapping &scalars,
               const RegisterLayout &layout);

  Fragment load();
  void store(const Fragment &fragment);

  /// The elements that one instruction may move.
  int64_t getWidth() const { return width; }
  mlir::Value getBuffer() const { return buffer; }
  /// `position` is relative to the thread's own.
  mlir::Value getOffset(Coord position);
  /// Null if `position` is always in bounds.
  mlir::Value isInBounds(Coord position);

private:
  mlir::Value isInBounds(unsigned dim, int64_t position);

  ThreadBuilder &b;
  RegisterLayout layout;
  mlir::Type element;
  unsigned minorDim;
  int64_t width;
  mlir::Value buffer, base, predicate;
  /// A null stride repeats one element.
  std::array<mlir::Value, 2> strides, bounds;
  std::array<llvm::DenseMap<int64_t, mlir::Value>, 2> tests;
};

} // namespace heddle

#endif // HEDDLE_TRANSFORMS_DISTRIBUTE_GLOBALMEMORY_H
