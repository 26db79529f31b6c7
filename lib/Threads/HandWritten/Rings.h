//===- Rings.h - Room for a loop's copies to run ahead ----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_RINGS_H
#define HEDDLE_THREADS_HANDWRITTEN_RINGS_H

#include "Threads/HandWritten/LoopCopies.h"

namespace heddle {

/// The copies whose bytes may still be in use in their own iteration, or in the
/// `window` iterations before it.
llvm::SmallVector<const Access *> findCrowdedWrites(const LoopCopies &copies,
                                                    int64_t window);

/// A buffer that carries nothing from one iteration to the next, so that each
/// may have a version of its own.
struct Scratch {
  /// The error says why the buffer of `write` is not one.
  static llvm::Expected<Scratch> match(const LoopCopies &copies,
                                       const Access &write);

  /// The allocation or attribution, or every get_global of one variable.
  llvm::SmallVector<mlir::Value> roots;
  /// The views of it, each after its source.
  llvm::SetVector<mlir::Operation *> views;
  /// If it is a ring of which an iteration uses one slot, the operands that
  /// name that slot; a version is then one slot.
  llvm::SmallVector<mlir::OpOperand *> slotOperands;
  mlir::MemRefType versionType;
};

/// The bytes of a static, dense memref.
int64_t getBytes(mlir::MemRefType type);

/// The bytes of the shared variables that `kernel` uses.
int64_t countStaticSharedBytes(mlir::Operation *kernel);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_RINGS_H
