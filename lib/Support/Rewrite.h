//===- Rewrite.h - Check first, then mutate ---------------------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_REWRITE_H
#define HEDDLE_SUPPORT_REWRITE_H

#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/FunctionExtras.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// A change that has been checked and not yet made. It cannot fail, and returns
/// the ops that a schedule gets handles to.
///
/// Every step is a function that reads the payload and returns a refusal or one
/// of these. So a step on many ops can be refused before it has changed any.
using Rewrite = llvm::unique_function<llvm::SmallVector<mlir::Operation *>(
    mlir::RewriterBase &)>;
using PlannedRewrite = llvm::Expected<Rewrite>;

/// The rewrite that changes nothing, and returns `op`.
Rewrite keep(mlir::Operation *op);

/// Tells the listener, so that handles to `op` become handles to `successor`.
void notifySuccessor(mlir::RewriterBase &rewriter, mlir::Operation *op,
                     mlir::Operation *successor);

/// Replaces `op` by the first results of `successor`, which handles follow.
void replaceWithSuccessor(mlir::RewriterBase &rewriter, mlir::Operation *op,
                          mlir::Operation *successor);

/// Erases the ops in `scope` that nothing needs.
void eraseDeadOps(mlir::RewriterBase &rewriter, mlir::Operation *scope);

/// Erases `buffer` if it is an allocation that is only ever freed.
void eraseIfUnused(mlir::RewriterBase &rewriter, mlir::Value buffer);

/// A name that PTX and ELF accept, whatever the user called the function.
std::string getKernelName(llvm::StringRef label);

} // namespace heddle

#endif // HEDDLE_SUPPORT_REWRITE_H
