//===- Reshapes.h - Views that upstream crashes on --------------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_RESHAPES_H
#define HEDDLE_SUPPORT_RESHAPES_H

#include "mlir/IR/Operation.h"

namespace heddle {

/// Spells out the strides of each memref.expand_shape that makes several
/// dynamic sizes of one. Upstream's expand-strided-metadata crashes on those.
void expandDynamicReshapes(mlir::Operation *scope);

/// Gives a stride of 1 to each dimension of size 1 in a slice. With another,
/// upstream crashes when it works out which dimensions the slice drops.
void resetUnitStrides(mlir::Operation *scope);

} // namespace heddle

#endif // HEDDLE_SUPPORT_RESHAPES_H
