//===- Bundling.h - Writing a bundle ----------------------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_BUNDLING_H
#define HEDDLE_INTERPRETER_BUNDLING_H

#include "interpreter/Scheduling.h"

namespace heddle {

/// Compiles `payload`, and writes its bundle into `folder`. Other files there
/// are left alone.
llvm::Error writeBundle(const Payload &payload, llvm::StringRef folder);

/// Runs code of the launcher's, which reports failure by throwing.
llvm::Error catchFailure(llvm::function_ref<void()> body);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_BUNDLING_H
