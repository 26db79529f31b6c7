//===- Uniformity.h - What all of a block's threads do alike ----*- C++ -*-===//

#ifndef HEDDLE_ANALYSIS_UNIFORMITY_H
#define HEDDLE_ANALYSIS_UNIFORMITY_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace heddle {

/// The gpu.launch or the kernel's gpu.func around `op`; null if there is none.
mlir::Operation *getHandWrittenKernel(mlir::Operation *op);

/// What may keep a block's threads from all reaching `op`, in a hand-written
/// kernel, with the same operands: a branch, a loop, or `op` itself. Null if
/// nothing does.
mlir::Operation *findDivergence(mlir::Operation *op);

/// The threads of a block of `kernel`, if that is known.
std::optional<std::array<int64_t, 3>> getBlockSize(mlir::Operation *kernel);

} // namespace heddle

#endif // HEDDLE_ANALYSIS_UNIFORMITY_H
