//===- EstimateCall.h - The estimate of one call of a function --*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_ESTIMATECALL_H
#define HEDDLE_SIMULATOR_VERIFY_ESTIMATECALL_H

#include "Simulator/Verify/Verify.h"

namespace heddle::sim {

/// Estimates a call of `task.subject`: on the user's inputs, or on random ones
/// of the first sizes that verify would try. Charts have so many `columns`.
llvm::Expected<Estimate> estimateCall(const VerifyTask &task,
                                      const VerifyOptions &options,
                                      unsigned columns);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_ESTIMATECALL_H
