//===- Resources.h - A kernel's registers and memory ------------*- C++ -*-===//

#ifndef HEDDLE_LOWERING_RESOURCES_H
#define HEDDLE_LOWERING_RESOURCES_H

#include "Target/Chip.h"
#include "mlir/IR/BuiltinOps.h"

namespace heddle {

/// The most that any one kernel takes.
struct Resources {
  /// For each thread; the stack includes spills.
  int64_t registers = 0, stackBytes = 0;
  /// Static, and what its launch adds if that is a constant.
  int64_t sharedBytes = 0;
};

/// Compiles the kernels of `module`, after lowerKernels. NVIDIA's need ptxas.
llvm::Expected<Resources> measureResources(mlir::ModuleOp module,
                                           const Chip &chip);

} // namespace heddle

#endif // HEDDLE_LOWERING_RESOURCES_H
