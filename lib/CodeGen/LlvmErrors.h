//===- LlvmErrors.h - LLVM's errors, returned and not fatal -----*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_LLVMERRORS_H
#define HEDDLE_CODEGEN_LLVMERRORS_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// Runs `body` with a new context, and returns what LLVM would print before it
/// ends the process. Its warnings become diagnostics of `warnings`.
///
/// A fatal error abandons `body`, whose memory is then not freed.
llvm::Error
withLlvmContext(mlir::MLIRContext *warnings,
                llvm::function_ref<llvm::Error(llvm::LLVMContext &)> body);

} // namespace heddle

#endif // HEDDLE_CODEGEN_LLVMERRORS_H
