//===- RunTool.h - Running an assembler or a linker -------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_RUNTOOL_H
#define HEDDLE_CODEGEN_RUNTOOL_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/Error.h"

namespace heddle {

struct ToolOutput {
  std::string binary;
  /// All that the tool printed.
  std::string log;

  /// Emits the log, if there is any, as a warning.
  void warn(mlir::MLIRContext *context) const;
};

/// Runs `tool INPUT -o OUTPUT flags...`, with `code` in a file called
/// `inputName`.
llvm::Expected<ToolOutput> runTool(llvm::StringRef tool, llvm::StringRef code,
                                   llvm::StringRef inputName,
                                   llvm::ArrayRef<llvm::StringRef> flags);

} // namespace heddle

#endif // HEDDLE_CODEGEN_RUNTOOL_H
