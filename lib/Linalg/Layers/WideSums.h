//===- WideSums.h - Sums of 16-bit floats, in f32 ---------------*- C++ -*-===//

#ifndef HEDDLE_LINALG_LAYERS_WIDESUMS_H
#define HEDDLE_LINALG_LAYERS_WIDESUMS_H

#include "mlir/IR/Operation.h"

namespace heddle {

/// Gives each sum of f16 or bf16 tensors an f32 accumulator, unless it is a
/// contraction. Returns whether there was any.
bool widenSums(mlir::Operation *scope);

} // namespace heddle

#endif // HEDDLE_LINALG_LAYERS_WIDESUMS_H
