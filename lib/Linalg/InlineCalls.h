//===- InlineCalls.h - Calls that scheduling must see through ---*- C++ -*-===//

#ifndef HEDDLE_LINALG_INLINECALLS_H
#define HEDDLE_LINALG_INLINECALLS_H

#include "mlir/IR/BuiltinOps.h"

namespace heddle {

/// Inlines the calls that pass overlapping buffers to linalg, since a function
/// is scheduled as if its arguments were apart. With `takesAll`, it inlines
/// every call of work on the host, which a bundle could not make. A private
/// function that is then unused goes, unless it is called `kept`.
void inlineCalls(mlir::ModuleOp module, bool takesAll, llvm::StringRef kept);

} // namespace heddle

#endif // HEDDLE_LINALG_INLINECALLS_H
