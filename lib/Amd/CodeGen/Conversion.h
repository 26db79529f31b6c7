//===- Conversion.h - Kernels in LLVM's dialects, for AMD -------*- C++ -*-===//

#ifndef HEDDLE_AMD_CODEGEN_CONVERSION_H
#define HEDDLE_AMD_CODEGEN_CONVERSION_H

#include "Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace heddle {

/// Runs upstream's conversion to ROCDL, and mends what that gets wrong.
llvm::Error convertToRocdl(mlir::gpu::GPUModuleOp kernels, const Chip &chip);

} // namespace heddle

#endif // HEDDLE_AMD_CODEGEN_CONVERSION_H
