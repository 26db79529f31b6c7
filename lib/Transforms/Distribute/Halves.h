//===- Halves.h - Arithmetic on two f16s at a time --------------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORMS_DISTRIBUTE_HALVES_H
#define HEDDLE_TRANSFORMS_DISTRIBUTE_HALVES_H

#include "Transforms/Distribute/ThreadBuilder.h"

namespace heddle {

/// Does the elementwise `op` on pairs of registers, as a matrix instruction
/// takes them. Empty if it has no such form.
Fragment emitOnHalfPairs(ThreadBuilder &b, mlir::Operation *op,
                         llvm::ArrayRef<Fragment> inputs);

} // namespace heddle

#endif // HEDDLE_TRANSFORMS_DISTRIBUTE_HALVES_H
