//===- HostWork.h - The linalg that no kernel does yet ----------*- C++ -*-===//

#ifndef HEDDLE_ANALYSIS_HOSTWORK_H
#define HEDDLE_ANALYSIS_HOSTWORK_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// Marks an op that a later schedule of the same function is to take. `auto`
/// sets it where a function's layers need different schedules.
constexpr llvm::StringLiteral kLaterAttr = "heddle.later";

/// Whether `op` is a structured op or a softmax, outside any grid or kernel.
bool isHostWork(mlir::Operation *op);

/// Whether `scope` makes or returns a tensor that is not just a buffer's.
bool holdsTensorWork(mlir::Operation *scope);

/// Whether `scope` holds work of either kind.
bool holdsHostWork(mlir::Operation *scope);

/// Refuses a linalg op that has not been bufferized.
llvm::Error checkIsOnBuffers(mlir::Operation *op);

} // namespace heddle

#endif // HEDDLE_ANALYSIS_HOSTWORK_H
