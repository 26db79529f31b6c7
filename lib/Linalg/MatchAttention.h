//===- MatchAttention.h - Two contractions round a softmax ------*- C++ -*-===//

#ifndef HEDDLE_LINALG_MATCHATTENTION_H
#define HEDDLE_LINALG_MATCHATTENTION_H

#include "Analysis/Contraction.h"

namespace heddle {

/// softmax(f(Q K)) V, where nothing else needs the scores or the weights.
///
/// All of its ops share one set of loops: one for each dimension of the scores,
/// then the depth of Q and K, and then the width of V.
struct Attention {
  struct Member {
    mlir::linalg::LinalgOp op;
    /// The shared loop that each of its own is.
    llvm::SmallVector<int> loops;
  };
  /// A product with its elementwise neighbours, in program order.
  struct Stage {
    llvm::SmallVector<Member> members;
    Member product;
    /// Q then K, or the weights then V.
    std::array<Factor, 2> factors;
  };

  Stage scores, values;
  mlir::linalg::SoftmaxOp softmax;
  /// The op that casts the weights, if that has one of its own.
  mlir::linalg::LinalgOp cast;
  /// `queries` is -1 if there is only one.
  int queries = -1, keys = -1, depth = -1, width = -1;
  int64_t depthSize = 0, widthSize = 0;
  /// A select in the body of a member, which hides each score whose key is
  /// `distance` or further past its query, and no other.
  struct Mask {
    mlir::Operation *select;
    /// 1 for the usual causal mask.
    int64_t distance;
    bool hidesIfTrue;
  };
  std::optional<Mask> mask;

  /// In program order.
  llvm::SmallVector<mlir::Operation *> getOps() const;
  /// The buffer that the second product takes the weights from.
  mlir::Value getWeights() const;
  /// Adds its ops to `taken`, unless one is there: a product may end one
  /// attention and begin the next.
  bool claim(llvm::SmallPtrSetImpl<mlir::Operation *> &taken) const;
};

llvm::Expected<Attention> matchAttention(mlir::linalg::SoftmaxOp softmax);

} // namespace heddle

#endif // HEDDLE_LINALG_MATCHATTENTION_H
