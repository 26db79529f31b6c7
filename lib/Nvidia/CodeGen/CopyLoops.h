//===- CopyLoops.h - Cheap addresses for cp.async ---------------*- C++ -*-===//

#ifndef HEDDLE_NVIDIA_CODEGEN_COPYLOOPS_H
#define HEDDLE_NVIDIA_CODEGEN_COPYLOOPS_H

#include "llvm/IR/PassManager.h"

namespace heddle {

/// Puts the sources and the predicates of cp.async in the forms that ptxas
/// makes the least of. It comes after LLVM's optimiser, which would undo it.
void tidyCopyLoops(llvm::Function &function,
                   llvm::FunctionAnalysisManager &analyses);

} // namespace heddle

#endif // HEDDLE_NVIDIA_CODEGEN_COPYLOOPS_H
