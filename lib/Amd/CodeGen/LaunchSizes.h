//===- LaunchSizes.h - The block's and the grid's sizes on AMD --*- C++ -*-===//

#ifndef HEDDLE_AMD_CODEGEN_LAUNCHSIZES_H
#define HEDDLE_AMD_CODEGEN_LAUNCHSIZES_H

#include "llvm/IR/Module.h"

namespace heddle {

/// Upstream asks ROCm's ockl library for these sizes. Reads them from the
/// kernel's hidden arguments instead, so that nothing need be linked.
void readLaunchSizes(llvm::Module &module);

} // namespace heddle

#endif // HEDDLE_AMD_CODEGEN_LAUNCHSIZES_H
