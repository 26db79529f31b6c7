//===- Evaluate.h - Folding a value, given others ---------------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_EVALUATE_H
#define HEDDLE_SUPPORT_EVALUATE_H

#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseMap.h"

namespace heddle {

/// Folds `value`, given those in `known`, which gains all that is worked out on
/// the way. Null if it depends on any other.
mlir::Attribute evaluate(mlir::Value value,
                         llvm::DenseMap<mlir::Value, mlir::Attribute> &known);

/// The number that `value`, a scalar or a tile, is everywhere, if it is a
/// constant or a cast of one.
std::optional<double> findNumber(mlir::Value value);

} // namespace heddle

#endif // HEDDLE_SUPPORT_EVALUATE_H
