//===- Guards.h - Checks that a reference gets what it needs ----*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_GUARDS_H
#define HEDDLE_SIMULATOR_VERIFY_GUARDS_H

#include "mlir/IR/BuiltinOps.h"

namespace heddle::sim {

/// Makes the host code of `module` assert that its loads and stores are in
/// bounds. Every simulated program gets these.
void guardAccesses(mlir::ModuleOp module);

/// Makes it assert the rest of what it assumes: that slices and the indices of
/// tensors are in bounds, and that dynamic sizes agree.
void addGuards(mlir::ModuleOp module);

/// Whether `op` stores from parallel iterations, whose indices must differ.
bool isParallelScatter(mlir::Operation *op);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_GUARDS_H
