//===- LowerKernels.h - From GPU dialects to LLVM's -------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_LOWERKERNELS_H
#define HEDDLE_CODEGEN_LOWERKERNELS_H

#include "Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace heddle {

/// Turns each gpu.launch into a gpu.func and a gpu.launch_func, and has the
/// runtime make the tensor maps that they take.
llvm::Error outlineLaunches(mlir::ModuleOp module, const Chip &chip);

/// Outlines any gpu.launch, and lowers every gpu.module to the LLVM dialect
/// with NVVM or ROCDL. This is what both the back end and the simulator are
/// given.
///
/// A module's memref arguments become bare pointers if all of them are static
/// and dense, and LLVM memref descriptors otherwise.
llvm::Error lowerKernels(mlir::ModuleOp module, const Chip &chip);

// For the vendors' back ends

/// Whether the memref arguments of `module` can be bare pointers.
bool takesOnlyDenseMemrefs(mlir::gpu::GPUModuleOp module);

/// Lowers loops and branches, and the divisions that LLVM has no op for.
llvm::Error lowerControlFlow(mlir::gpu::GPUModuleOp module);

} // namespace heddle

#endif // HEDDLE_CODEGEN_LOWERKERNELS_H
