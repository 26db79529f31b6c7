//===- Dataflow.h - Where the elements of a value come from -----*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_DATAFLOW_H
#define HEDDLE_SIMULATOR_VERIFY_DATAFLOW_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace heddle::sim {

/// Links each value of a function, its callees and its kernels to those whose
/// elements it holds. Order is ignored: a buffer holds all that is ever stored
/// in it. That is enough to choose data by, since the data is then tried.
class Dataflow {
public:
  explicit Dataflow(mlir::func::FuncOp function);

  /// Every op that the function may run.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }
  /// The values that `value` copies elements from, unchanged.
  llvm::ArrayRef<mlir::Value> getCopied(mlir::Value value) const;
  /// The first value behind `value` that is no mere copy or cast of one other.
  mlir::Value getOrigin(mlir::Value value) const;
  /// Which of the function's arguments `value` is, if it is one.
  std::optional<unsigned> getArgument(mlir::Value value) const;
  /// Visits `value` and what it is copied or computed from, once each. The walk
  /// does not go behind a value for which `visit` is false.
  void walkBack(mlir::Value value,
                llvm::function_ref<bool(mlir::Value)> visit) const;

  mlir::Block *getEntry() const { return entry; }

private:
  /// The part of a concatenation that `read` takes its element from, if known.
  /// A scatter's indices are made so, and each column has a range of its own.
  mlir::Value findColumn(mlir::Operation *read) const;
  void link(mlir::Operation *op);
  void addCopy(mlir::Value to, mlir::Value from) { copied[to].push_back(from); }

  mlir::Block *entry;
  std::vector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 2>> copied;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_DATAFLOW_H
