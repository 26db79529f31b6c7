//===- Activations.h - exp, erf and tanh in few instructions ----*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_ACTIVATIONS_H
#define HEDDLE_CODEGEN_ACTIVATIONS_H

#include "mlir/IR/Builders.h"

namespace heddle {

/// Computes an exp, erf or tanh of f32 with no call and no branch. Null for any
/// other op.
mlir::Value expandActivation(mlir::ImplicitLocOpBuilder &b,
                             mlir::Operation *op);

} // namespace heddle

#endif // HEDDLE_CODEGEN_ACTIVATIONS_H
