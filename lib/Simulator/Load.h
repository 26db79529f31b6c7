//===- Load.h - Loading the code that ships ---------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_LOAD_H
#define HEDDLE_SIMULATOR_LOAD_H

#include "Simulator/Machine/Kernel.h"
#include "Target/Chip.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace heddle::sim {

/// Reads PTX for NVIDIA's chips, and LLVM IR for AMD's. Only the kernels whose
/// names are wanted are translated; all of them if `isWanted` is null.
llvm::Expected<std::vector<Kernel>>
loadKernels(llvm::StringRef code, llvm::StringRef fileName, const Chip &chip,
            llvm::function_ref<bool(llvm::StringRef)> isWanted = nullptr);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_LOAD_H
