//===- Attention.h - The steps that make attention one kernel ---*- C++ -*-===//

#ifndef HEDDLE_LINALG_ATTENTION_H
#define HEDDLE_LINALG_ATTENTION_H

#include "Analysis/Contraction.h"
#include "Linalg/Steps.h"

namespace heddle {

/// A softmax, and the products before and after it.
struct Attention {
  mlir::linalg::LinalgOp scores;
  mlir::linalg::SoftmaxOp softmax;
  mlir::linalg::LinalgOp values;
  /// Q then K, and the weights then V.
  std::array<Factor, 2> scoreFactors, valueFactors;
  /// The loops of each product that the softmax's rows and columns run along,
  /// and its one other: a key's depth, or a value's width. With a single query
  /// there is no loop for the rows.
  LoopRoles scoreLoops, valueLoops;

  /// A dimension of the softmax that neither the keys nor the values have.
  struct QueryAxis {
    unsigned dim, scoreLoop, valueLoop;
    int64_t size;
  };
  llvm::SmallVector<QueryAxis, 2> queryAxes;
};

/// Finds the handles and the sizes that a schedule's author would give.
llvm::Expected<Attention> matchAttention(mlir::linalg::SoftmaxOp softmax);

/// Merges the query axes of the attention around `softmax`, if it is one, and
/// each is shorter than a tile may be.
PlannedRewrite planPackHeads(mlir::Operation *softmax);

struct AttentionOptions {
  /// So many queries by so many keys.
  Coord tile = {64, 32};
  int64_t warps = 4;
  AttentionWeights weights = AttentionWeights::Wide;
};

/// The attentions around `softmaxes` that the steps make one kernel each of.
/// Every other softmax goes to `reject`, with the reason.
llvm::SmallVector<Attention, 0>
findAttentions(llvm::ArrayRef<mlir::Operation *> softmaxes,
               AttentionOptions options,
               llvm::function_ref<void(mlir::Operation *, llvm::Error)> reject);

/// Runs those steps on an attention that was found with the same `options`.
Rewrite planAttentionKernel(const Attention &attention,
                            AttentionOptions options);

} // namespace heddle

#endif // HEDDLE_LINALG_ATTENTION_H
