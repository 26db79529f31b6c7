//===- Oracle.h - What a function should give -------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_ORACLE_H
#define HEDDLE_SIMULATOR_VERIFY_ORACLE_H

#include "Simulator/Verify/Runs.h"
#include "Simulator/Verify/Verify.h"

namespace heddle::sim {

/// Runs the original function, in its own types or as its twin in f64.
class Oracle {
public:
  static llvm::Expected<Oracle> create(const VerifyTask &task);

  llvm::Expected<Run> run(llvm::ArrayRef<Values> inputs,
                          const RunOptions &options) const {
    return execute(task.original, reference, inputs, options);
  }
  /// The twin is compiled when it is first asked for, which many checks never
  /// do.
  bool hasTwin();
  /// Without a twin, this is `run`.
  llvm::Expected<Run> runExactly(llvm::ArrayRef<Values> inputs,
                                 const RunOptions &options);

  /// `run`, with the sums of skewSums. `bits` must be the same at each call.
  llvm::Expected<Run> runSkewed(llvm::ArrayRef<Values> inputs,
                                const RunOptions &options, int bits,
                                bool startsLarge);

private:
  Oracle(const VerifyTask &task, Program reference)
      : task(task), reference(std::move(reference)) {}

  const VerifyTask &task;
  Program reference;
  std::optional<Program> twin;
  std::array<std::optional<Program>, 2> skewed;
  bool wasTwinTried = false;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_ORACLE_H
