//===- Files.h - The files that a command writes ----------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_FILES_H
#define HEDDLE_INTERPRETER_FILES_H

#include "interpreter/CommandLine.h"

namespace heddle {

/// Runs code of the launcher's, which reports failure by throwing.
llvm::Error catchFailure(llvm::function_ref<void()> body);

/// Every file that a command with these arguments may read, the catalogue's
/// included. Relative paths start at `folder`.
std::vector<std::string> listInputs(const Arguments &arguments,
                                    llvm::StringRef folder = "");

/// Fails if `output` is one of `inputs`, by whatever name or link.
llvm::Error checkIsNoInput(llvm::StringRef output,
                           llvm::ArrayRef<std::string> inputs);

/// Writes by rename, so that a failure leaves any old file whole. "-" is
/// standard output.
llvm::Error writeFile(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> write);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_FILES_H
