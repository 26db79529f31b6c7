//===- ExpandMath.h - Maths in the forms that a chip has --------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_EXPANDMATH_H
#define HEDDLE_CODEGEN_EXPANDMATH_H

#include "Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace heddle {

/// Makes every math op scalar, and spells out those that are a few comparisons.
/// What counts as normal depends on the type, so this precedes any widening.
void simplifyMath(mlir::gpu::GPUModuleOp module);

/// Rewrites math ops as arithmetic, intrinsics, and calls of the vendor's
/// library.
void expandMath(mlir::gpu::GPUModuleOp module, const Chip &chip);

/// Whether the flags of `op` allow an approximate function.
bool mayBeApproximate(mlir::Operation *op);

} // namespace heddle

#endif // HEDDLE_CODEGEN_EXPANDMATH_H
