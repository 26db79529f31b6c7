//===- Workers.h - Jobs in processes of their own ---------------*- C++ -*-===//
//
// A crash or a hang then loses only its own job.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_INTERPRETER_WORKERS_H
#define HEDDLE_INTERPRETER_WORKERS_H

#include "interpreter/CommandLine.h"

namespace heddle {

/// How a job ended.
struct JobEnd {
  /// Its first error; empty if it succeeded.
  std::string failure;
  /// All that it printed, if it failed.
  std::string log;
  bool wasKilled = false;
};

/// What follows the first "error: " of `log` on its line; empty without one.
llvm::StringRef findFirstError(llvm::StringRef log);

struct Workers {
  unsigned count, timeoutSeconds = 300;

  /// Reads --jobs and --timeout.
  static llvm::Expected<Workers> parse(const Arguments &arguments);

  /// Runs `work` for each index below `jobs`. `finish` hears of them in order,
  /// whichever ends first. `getTimeout` may give a job a limit of its own.
  llvm::Error run(size_t jobs, llvm::function_ref<llvm::Error(size_t)> work,
                  llvm::function_ref<void(size_t, const JobEnd &)> finish,
                  llvm::function_ref<unsigned(size_t)> getTimeout = {}) const;
};

/// Reads a flag's whole number, from 1 on, if the flag is given.
llvm::Error parseCount(const Arguments &arguments, llvm::StringRef flag,
                       unsigned &count);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_WORKERS_H
