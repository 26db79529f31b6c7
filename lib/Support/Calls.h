//===- Calls.h - Which functions a function calls ---------------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_CALLS_H
#define HEDDLE_SUPPORT_CALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace heddle {

/// `function`, and then all that it calls, directly or not.
llvm::SmallVector<mlir::func::FuncOp>
getReachableFunctions(mlir::func::FuncOp function);

} // namespace heddle

#endif // HEDDLE_SUPPORT_CALLS_H
