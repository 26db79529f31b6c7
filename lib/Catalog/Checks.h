//===- Checks.h - What upstream's verifier misses or chokes on --*- C++ -*-===//

#ifndef HEDDLE_CATALOG_CHECKS_H
#define HEDDLE_CATALOG_CHECKS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// Refuses regions that nest too deep, and a step that is no transform op. Call
/// it before verifying or walking what was parsed.
llvm::Error checkStructure(mlir::ModuleOp module);

llvm::Error checkNamesAreUnique(mlir::ModuleOp sequences);

/// Refuses a match of an op that does not exist, which would find nothing.
llvm::Error checkMatchedNames(mlir::ModuleOp schedule);

} // namespace heddle

#endif // HEDDLE_CATALOG_CHECKS_H
