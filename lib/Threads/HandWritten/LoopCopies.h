//===- LoopCopies.h - What can run ahead in a hand-written loop -*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_LOOPCOPIES_H
#define HEDDLE_THREADS_HANDWRITTEN_LOOPCOPIES_H

#include "Threads/HandWritten/Accesses.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// The part of a loop's body that fills shared memory from global memory, and
/// that gives the same results if it runs in an earlier iteration. Whether it
/// then has somewhere to write is for Rings.h to say.
class LoopCopies {
public:
  static llvm::Expected<LoopCopies> find(mlir::scf::ForOp loop);

  /// Whether `op` writes to shared memory what comes from global memory.
  static bool isCopy(mlir::Operation *op);
  /// Whether `op` waits on a copy's own token, and so needs a commit before it.
  static bool awaitsUncommitted(mlir::Operation *op);

  /// Whether `a` may come before `b` in one iteration.
  bool mayPrecede(const Access &a, const Access &b) const;

  /// The op of the loop's own block that is or holds `op`.
  mlir::Operation *getTopLevel(mlir::Operation *op) const {
    return body->findAncestorOpInBlock(*op);
  }

  mlir::scf::ForOp loop;
  mlir::Block *body;
  Effects effects;
  /// The writes that move: each cp.async, and the stores of inner loops.
  llvm::SetVector<mlir::Operation *> writes;
  /// The loaded values that wait in registers, for a store that stays.
  llvm::SetVector<mlir::Value> prefetched;
  /// What those are computed by, and the branches and loops around all that.
  llvm::DenseSet<mlir::Operation *> needed, enclosing;
  /// The iter_args that they depend on.
  llvm::SetVector<mlir::BlockArgument> counters;
  /// The top-level ops that commit; each makes one group in the pipeline.
  llvm::SmallVector<mlir::Operation *> commits;
  /// Whether code before the loop may touch what moves.
  bool followsOtherAccesses = false;
  /// Whether a cp.async may be pending when it starts.
  bool followsOtherCopies = false;

private:
  explicit LoopCopies(mlir::scf::ForOp loop)
      : loop(loop), body(loop.getBody()), effects(loop) {}

  llvm::Error need(mlir::Value value);
  llvm::Error need(mlir::ValueRange values);
  llvm::Error needPlaceOf(mlir::Operation *op);
  llvm::Error checkRead(const Access &read);
  llvm::Error checkIsAwaited(mlir::Operation *copy) const;
  llvm::Error checkOrderOfWrites() const;
};

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_LOOPCOPIES_H
