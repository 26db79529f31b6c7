//===- Fuse.h - The unchecked parts of two steps ----------------*- C++ -*-===//

#ifndef HEDDLE_LINALG_FUSE_H
#define HEDDLE_LINALG_FUSE_H

#include "Linalg/Steps.h"

namespace heddle {

// Each of these may refuse half-way, so it must run in a Trial first.

/// Puts `op`, and the neighbours that tiling would give it, in `container`: a
/// grid, or a loop in one. Adds those ops to `done`.
llvm::Error fuse(mlir::RewriterBase &rewriter, mlir::Operation *op,
                 mlir::Operation *container,
                 llvm::SmallPtrSetImpl<mlir::Operation *> &done);

/// Takes the softmax that the product in `loop` reads into that loop.
llvm::Error makeSoftmaxOnline(mlir::RewriterBase &rewriter,
                              mlir::scf::ForOp loop, AttentionWeights weights);

/// What makes the weights in `buffer`, before `reader`: a softmax, and perhaps
/// an op that casts its result. Empty if it is anything else.
llvm::SmallVector<mlir::Operation *, 2> findSoftmax(mlir::Value buffer,
                                                    mlir::Operation *reader);

/// Moves `ops`, which lie in one block, down to the last of them. Refuses if
/// one would pass an op that it conflicts with.
llvm::Error gather(mlir::RewriterBase &rewriter,
                   llvm::SmallVector<mlir::Operation *> ops);

} // namespace heddle

#endif // HEDDLE_LINALG_FUSE_H
