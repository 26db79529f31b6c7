//===- Estimating.h - Estimates of scheduled programs -----------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_ESTIMATING_H
#define HEDDLE_DRIVER_ESTIMATING_H

#include "Driver/Scheduling.h"
#include "Simulator/Machine/Kernel.h"
#include "Simulator/Timeline/Estimate.h"

namespace heddle {

/// Has the assembler tell the registers and the stack of `kernels`, which were
/// loaded from `code`. Without an assembler, it leaves them to be guessed.
llvm::Error measureKernels(llvm::StringRef code, const Chip &chip,
                           llvm::MutableArrayRef<sim::Kernel> kernels);

/// Whether an entry function, or the one called `name`, has any.
bool hasDynamicSizes(mlir::ModuleOp module, llvm::StringRef name);

/// Estimates a call of each entry function of `subject`, in turn. `original`
/// tells their sizes and data. Charts have so many `columns`; 0 gives none.
llvm::Expected<sim::Estimate> estimateModule(mlir::ModuleOp original,
                                             mlir::ModuleOp subject,
                                             llvm::StringRef name,
                                             const CheckOptions &check,
                                             unsigned columns = 0);

} // namespace heddle

#endif // HEDDLE_DRIVER_ESTIMATING_H
