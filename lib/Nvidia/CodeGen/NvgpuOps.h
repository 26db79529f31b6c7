//===- NvgpuOps.h - What upstream's nvgpu lowering gets wrong ---*- C++ -*-===//

#ifndef HEDDLE_NVIDIA_CODEGEN_NVGPUOPS_H
#define HEDDLE_NVIDIA_CODEGEN_NVGPUOPS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// Makes each nvgpu.tma.create.descriptor a call of the runtime, and passes its
/// map to kernels by value. Launches must be outlined.
llvm::Error lowerTensorMaps(mlir::ModuleOp module);

/// Lowers bf16 and sparse mma.sync, and the warpgroup's product and store. The
/// other nvgpu ops are left for upstream's conversion.
llvm::Error lowerNvgpuProducts(mlir::gpu::GPUModuleOp module);

/// That conversion leaves its types on the arguments of blocks. This converts
/// those too.
void convertNvgpuBlockArguments(mlir::gpu::GPUModuleOp module);

} // namespace heddle

#endif // HEDDLE_NVIDIA_CODEGEN_NVGPUOPS_H
