//===- Powers.h - Whole powers ----------------------------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_POWERS_H
#define HEDDLE_CODEGEN_POWERS_H

#include "mlir/IR/Builders.h"

namespace heddle {

/// Computes a scalar fpowi or ipowi, or a powf by a small whole constant. Null
/// for any other op.
mlir::Value expandPower(mlir::ImplicitLocOpBuilder &b, mlir::Operation *op);

} // namespace heddle

#endif // HEDDLE_CODEGEN_POWERS_H
