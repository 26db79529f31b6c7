//===- ExpandMath.h - Maths without a vendor's library ----------*- C++ -*-===//

#ifndef HEDDLE_LOWERING_EXPANDMATH_H
#define HEDDLE_LOWERING_EXPANDMATH_H

#include "Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace heddle {

/// Turns maths into arithmetic and instructions: the common functions on
/// NVIDIA's chips, and on AMD's as many as can be.
void expandMath(mlir::gpu::GPUModuleOp module, const Chip &chip);

} // namespace heddle

#endif // HEDDLE_LOWERING_EXPANDMATH_H
