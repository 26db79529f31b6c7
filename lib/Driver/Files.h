//===- Files.h - Writing files, and sparing inputs --------------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_FILES_H
#define HEDDLE_DRIVER_FILES_H

#include "Driver/Options.h"
#include "llvm/Support/raw_ostream.h"

namespace heddle {

/// Every file that work on `payload` may read, those of `catalog` included.
/// Relative paths start at `folder`.
std::vector<std::string> listInputs(llvm::StringRef payload,
                                    const CompileOptions &options,
                                    const CheckOptions &check,
                                    llvm::StringRef catalog,
                                    llvm::StringRef folder = "");

/// Fails if `output` is one of `inputs`, by whatever name or link.
llvm::Error checkIsNoInput(llvm::StringRef output,
                           llvm::ArrayRef<std::string> inputs);

/// Writes by rename, so that a failure leaves any old file whole.
llvm::Error writeFile(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> write);

} // namespace heddle

#endif // HEDDLE_DRIVER_FILES_H
