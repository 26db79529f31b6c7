//===- Trial.h - Trying a change on a copy first ----------------*- C++ -*-===//

#ifndef HEDDLE_LINALG_TRIAL_H
#define HEDDLE_LINALG_TRIAL_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

namespace heddle {

/// A copy of the function around an op, for the same chip. A step that can only
/// be checked as it goes runs here first, so that a refusal changes nothing.
class Trial {
public:
  explicit Trial(mlir::Operation *inside);

  /// The copy of `op`.
  mlir::Operation *operator[](mlir::Operation *op) const {
    return mapping.lookup(op);
  }

  mlir::IRRewriter rewriter;

private:
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::IRMapping mapping;
};

} // namespace heddle

#endif // HEDDLE_LINALG_TRIAL_H
