//===- StepGuard.h - Ops that most steps must keep out of -------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_STEPGUARD_H
#define HEDDLE_SUPPORT_STEPGUARD_H

#include "mlir/IR/DialectInterface.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// Lets a dialect turn away the steps that only know an earlier form of an op.
class StepGuard : public mlir::DialectInterface::Base<StepGuard> {
public:
  explicit StepGuard(mlir::Dialect *dialect) : Base(dialect) {}

  /// Refuses if such a step may change neither `op` nor what is in it.
  virtual llvm::Error checkIsOpen(mlir::Operation *op) const = 0;
};

} // namespace heddle

#endif // HEDDLE_SUPPORT_STEPGUARD_H
