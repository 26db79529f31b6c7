//===- Linker.h - Completing a schedule from libraries ----------*- C++ -*-===//

#ifndef HEDDLE_CATALOG_LINKER_H
#define HEDDLE_CATALOG_LINKER_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace heddle {

constexpr llvm::StringLiteral kEntrySequence = "__transform_main";

/// Moves the named sequences of `module` into a module of their own; null if
/// there are none. What remains is the payload.
mlir::OwningOpRef<mlir::ModuleOp> extractSequences(mlir::ModuleOp module);

/// Copies into `schedule` each sequence that it uses and does not define, from
/// the first of `libraries` that has it. It then rejects what would crash
/// upstream's verifier, so call it before verifying.
llvm::Error linkSchedule(mlir::ModuleOp schedule,
                         llvm::ArrayRef<mlir::ModuleOp> libraries);

} // namespace heddle

#endif // HEDDLE_CATALOG_LINKER_H
