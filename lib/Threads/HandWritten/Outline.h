//===- Outline.h - Turns a gpu.launch into a gpu.func -----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_OUTLINE_H
#define HEDDLE_THREADS_HANDWRITTEN_OUTLINE_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/PatternMatch.h"

namespace heddle {

/// Upstream's outlining clones the body. This moves it, so that handles to its
/// ops stay valid, and marks the arguments that are tensor maps.
mlir::gpu::GPUFuncOp outlineLaunch(mlir::RewriterBase &rewriter,
                                   mlir::gpu::LaunchOp launch);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_OUTLINE_H
