//===- Passes.h - Running upstream's passes ---------------------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_PASSES_H
#define HEDDLE_SUPPORT_PASSES_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// Runs a textual pipeline of registered passes on `op`, and verifies the
/// result. Some passes report an error and then succeed; that fails here.
llvm::Error runPasses(mlir::Operation *op, const llvm::Twine &pipeline);

/// The text of `module`, with the data of any resource that it names.
std::string printModule(mlir::Operation *module);

/// Whether the name of an op in `scope` starts with one of `prefixes`.
bool holdsOpOf(mlir::Operation *scope,
               llvm::ArrayRef<llvm::StringRef> prefixes);

} // namespace heddle

#endif // HEDDLE_SUPPORT_PASSES_H
