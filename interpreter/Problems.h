//===- Problems.h - What `auto` chooses a schedule by -----------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_PROBLEMS_H
#define HEDDLE_INTERPRETER_PROBLEMS_H

#include "Catalog/Catalog.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace heddle {

/// The contractions on `function`'s host side. Refuses any other reduction.
llvm::Expected<llvm::SmallVector<Problem>>
findProblems(mlir::func::FuncOp function);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_PROBLEMS_H
