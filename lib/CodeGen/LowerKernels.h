//===- LowerKernels.h - From GPU dialects to LLVM's -------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_LOWERKERNELS_H
#define HEDDLE_CODEGEN_LOWERKERNELS_H

#include "Target/Chip.h"
#include "mlir/IR/BuiltinOps.h"

namespace heddle {

/// Turns each gpu.launch into a gpu.func and a gpu.launch_func, and has the
/// runtime make the tensor maps that they take.
llvm::Error outlineLaunches(mlir::ModuleOp module);

/// Outlines any gpu.launch, and lowers every gpu.module to the LLVM dialect
/// with NVVM or ROCDL. This is what both the back end and the simulator are
/// given.
///
/// A module's memref arguments become bare pointers if all of them are static
/// and dense, and LLVM memref descriptors otherwise.
llvm::Error lowerKernels(mlir::ModuleOp module, const Chip &chip);

} // namespace heddle

#endif // HEDDLE_CODEGEN_LOWERKERNELS_H
