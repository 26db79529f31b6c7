//===- Activations.h - erf and tanh in few instructions ---------*- C++ -*-===//

#ifndef HEDDLE_LOWERING_ACTIVATIONS_H
#define HEDDLE_LOWERING_ACTIVATIONS_H

#include "mlir/IR/Operation.h"

namespace heddle {

/// Expands each scalar erf and tanh of f32 or narrower into arithmetic and an
/// approximate exp2, good to a few units of an f32.
void expandActivations(mlir::Operation *scope);

} // namespace heddle

#endif // HEDDLE_LOWERING_ACTIVATIONS_H
