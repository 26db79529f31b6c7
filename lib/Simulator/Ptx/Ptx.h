//===- Ptx.h - Loading PTX --------------------------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_PTX_PTX_H
#define HEDDLE_SIMULATOR_PTX_PTX_H

#include "Simulator/Machine/Kernel.h"
#include "Target/Chip.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace heddle::sim::ptx {

/// Translates the kernels of `text` whose names are wanted. Whatever in them
/// the machine does not model is an error.
llvm::Expected<std::vector<Kernel>>
load(llvm::StringRef text, llvm::StringRef fileName, const Chip &chip,
     llvm::function_ref<bool(llvm::StringRef)> isWanted);

} // namespace heddle::sim::ptx

#endif // HEDDLE_SIMULATOR_PTX_PTX_H
