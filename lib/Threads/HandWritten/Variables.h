//===- Variables.h - A hand-written kernel's shared memory ------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_VARIABLES_H
#define HEDDLE_THREADS_HANDWRITTEN_VARIABLES_H

#include "mlir/IR/PatternMatch.h"

namespace heddle {

/// Declares shared memory of `type`, and returns it at the start of `kernel`,
/// which may be any function.
mlir::Value createSharedVariable(mlir::RewriterBase &rewriter,
                                 mlir::Operation *kernel, mlir::MemRefType type,
                                 int64_t alignment);

/// Replaces an attribution, an allocation or a global's use, and drops its
/// deallocations.
void replaceVariable(mlir::RewriterBase &rewriter, mlir::Value root,
                     mlir::Value replacement);

/// Makes a variable of each static allocation of shared memory in `scope`.
void declareSharedAllocations(mlir::RewriterBase &rewriter,
                              mlir::Operation *scope);

/// Moves the shared memory that `host` allocates or names into the launches
/// that use it. It cannot be an argument of a kernel.
void sinkSharedMemory(mlir::RewriterBase &rewriter, mlir::Operation *host);

/// Raises the alignment of the buffers of `memref`. An attribution of a launch
/// has none to raise, so it is replaced by a variable.
void alignBuffers(mlir::RewriterBase &rewriter, mlir::Value memref,
                  int64_t alignment);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_VARIABLES_H
