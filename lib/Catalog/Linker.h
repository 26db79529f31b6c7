//===- Linker.h - Completing a schedule from libraries ----------*- C++ -*-===//

#ifndef HEDDLE_CATALOG_LINKER_H
#define HEDDLE_CATALOG_LINKER_H

#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace heddle {

constexpr llvm::StringLiteral kEntrySequence = "__transform_main";

/// Moves the named sequences of `module` into a module of their own; null if
/// there are none. What remains is the payload.
mlir::OwningOpRef<mlir::ModuleOp> extractSequences(mlir::ModuleOp module);

struct Library {
  mlir::ModuleOp module;
  /// Whether its sequences take the place of those that another library has for
  /// itself.
  bool overrides = false;
};

/// Refuses a public sequence that two overriding libraries define.
llvm::Error checkOverrides(llvm::ArrayRef<Library> libraries);

/// Copies into `schedule` `entry`, and each sequence that it uses, unless it
/// defines them. A name means the first of: a private sequence of the library
/// that uses it, the schedule's own, an overriding library's, the using
/// library's, and any library's. Refuses cycles, which crash upstream's
/// verifier. Returns the entry, whose name may be empty for none.
llvm::Expected<mlir::transform::NamedSequenceOp>
linkSchedule(mlir::ModuleOp schedule, llvm::StringRef entry,
             llvm::ArrayRef<Library> libraries);

/// Puts the steps of each included sequence in the place of its include, unless
/// that suppresses failures, and erases the sequences that `entry` then no
/// longer needs. Its schedule must be linked.
void flatten(mlir::transform::NamedSequenceOp entry);

} // namespace heddle

#endif // HEDDLE_CATALOG_LINKER_H
