//===- PackedF16.h - Arithmetic on two f16s at a time -----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_DISTRIBUTE_PACKEDF16_H
#define HEDDLE_THREADS_DISTRIBUTE_PACKEDF16_H

#include "Threads/Distribute/ThreadBuilder.h"

namespace heddle {

/// Does the elementwise `op` on pairs of registers, as a matrix instruction
/// takes them. Empty if it has no such form.
Fragment emitPackedF16(ThreadBuilder &b, mlir::Operation *op,
                       llvm::ArrayRef<Fragment> inputs);

} // namespace heddle

#endif // HEDDLE_THREADS_DISTRIBUTE_PACKEDF16_H
