//===- Guards.h - Checks that a reference gets what it needs ----*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_GUARDS_H
#define HEDDLE_SIMULATOR_VERIFY_GUARDS_H

#include "mlir/IR/BuiltinOps.h"

namespace heddle::sim {

/// Makes the host code of `module` assert what it otherwise assumes: that
/// indices are in bounds, and that dynamic sizes agree.
void addGuards(mlir::ModuleOp module);

/// Whether `op` stores from parallel iterations, whose indices must differ.
bool isParallelScatter(mlir::Operation *op);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_GUARDS_H
