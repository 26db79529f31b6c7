//===- Probe.h - Finding data that tells ------------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_PROBE_H
#define HEDDLE_SIMULATOR_VERIFY_PROBE_H

#include "Simulator/Verify/Data.h"
#include "Simulator/Verify/Runs.h"

namespace heddle::sim {

/// Random arguments, and what the reference makes of them.
struct Probe {
  DataStyle style;
  std::vector<Values> inputs;
  Run run;
  /// The outputs that hardly change when the arguments are drawn again.
  llvm::SmallVector<std::string> numbOutputs;
};

/// Tries styles of data until one keeps the outputs finite and sensitive to the
/// arguments, and returns the best. Its run has a failure only if all had.
/// `draw` takes a style and a count that tells draws apart.
llvm::Expected<Probe> findData(
    const Dataflow &flow,
    llvm::function_ref<std::vector<Values>(const DataStyle &, uint64_t)> draw,
    llvm::function_ref<llvm::Expected<Run>(llvm::ArrayRef<Values>)> run,
    bool needsSignal);

/// Whether any argument flows into `output`.
bool dependsOnArguments(const Dataflow &flow, const Output &output);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_PROBE_H
