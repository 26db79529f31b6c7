//===- Tasks.h - The layers that a command line asks to tune ----*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_TUNE_TASKS_H
#define HEDDLE_INTERPRETER_TUNE_TASKS_H

#include "interpreter/Tune/Candidates.h"

namespace heddle::tune {

/// The payload's layers, or a matmul for each of `shapes`; each key once.
/// To be measured, one with dynamic sizes needs --sizes.
llvm::Expected<std::vector<TuningTask>> findTasks(Workspace &workspace,
                                                  const Request &request,
                                                  llvm::StringRef shapes,
                                                  bool measures);

} // namespace heddle::tune

#endif // HEDDLE_INTERPRETER_TUNE_TASKS_H
