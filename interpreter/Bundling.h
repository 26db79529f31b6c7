//===- Bundling.h - Writing a bundle ----------------------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_BUNDLING_H
#define HEDDLE_INTERPRETER_BUNDLING_H

#include "interpreter/Scheduling.h"

namespace heddle {

/// Compiles `payload`, and writes its bundle into `folder`. It replaces only
/// the files of an earlier bundle there, and none of `inputs`.
llvm::Error writeBundle(const Payload &payload, llvm::StringRef folder,
                        llvm::ArrayRef<std::string> inputs = {});

} // namespace heddle

#endif // HEDDLE_INTERPRETER_BUNDLING_H
