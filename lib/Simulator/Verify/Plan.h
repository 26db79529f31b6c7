//===- Plan.h - The trials that follow the first ----------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_PLAN_H
#define HEDDLE_SIMULATOR_VERIFY_PLAN_H

#include "Simulator/Verify/Arithmetic.h"
#include "Simulator/Verify/Data.h"
#include "Simulator/Verify/Runs.h"

namespace heddle::sim {

/// Styles of data, of which the first that keeps the outputs finite is used.
using Choices = llvm::SmallVector<DataStyle, 3>;

/// Data for what `usual` data, on which the reference made `run`, seldom
/// reaches: ties, the last index, overflows, clamps and epsilons.
llvm::SmallVector<Choices, 0> planTrials(const Arithmetic &arithmetic,
                                         const DataStyle &usual, const Run &run,
                                         llvm::ArrayRef<Needs> needs,
                                         llvm::ArrayRef<Shape> shapes);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_PLAN_H
