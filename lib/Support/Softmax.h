//===- Softmax.h - linalg.softmax on buffers --------------------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_SOFTMAX_H
#define HEDDLE_SUPPORT_SOFTMAX_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace heddle {

/// Marks a softmax that gives zeros, and not NaN, for a row that is all minus
/// infinity. PyTorch's attention spells that out after its softmax.
constexpr llvm::StringLiteral kZeroRowsAttr = "heddle.zero_rows";

/// Marks a function whose attention was asked to round its weights to this
/// type.
constexpr llvm::StringLiteral kNarrowWeightsAttr = "heddle.narrow_weights";

/// Replaces `op` by the structured ops that compute it, and returns those.
/// Upstream can do so only on tensors.
llvm::SmallVector<mlir::Operation *> expandSoftmax(mlir::RewriterBase &rewriter,
                                                   mlir::linalg::SoftmaxOp op);

/// Refuses a softmax in `scope` that is not of floats, as upstream's verifier
/// does not.
llvm::Error checkSoftmaxes(mlir::Operation *scope);

} // namespace heddle

#endif // HEDDLE_SUPPORT_SOFTMAX_H
