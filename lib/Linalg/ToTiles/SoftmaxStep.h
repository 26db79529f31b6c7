//===- SoftmaxStep.h - A softmax's weights, a tile at a time ----*- C++ -*-===//

#ifndef HEDDLE_LINALG_TOTILES_SOFTMAXSTEP_H
#define HEDDLE_LINALG_TOTILES_SOFTMAXSTEP_H

#include "mlir/IR/Builders.h"

namespace heddle {

/// Each row's largest weight so far is at least this over 2^headroom, unless
/// all are 0.
constexpr double kLeastPeakWeight = 0.5;

struct SoftmaxStep {
  /// The column that the weights are relative to, for the next step to take.
  mlir::Value rowMax;
  mlir::Value weights;
  /// The column that makes earlier sums relative to the new row maximum.
  mlir::Value rescale;
  mlir::Value rowSum;
};

/// A tile.softmax_step on tiles. `exists` masks the scores, unless it is null.
/// The first `rowMax` is the lowest finite number, so that a masked row gets
/// weights of 0 and no NaN.
SoftmaxStep advanceSoftmax(mlir::ImplicitLocOpBuilder &b, mlir::Value scores,
                           mlir::Value exists, mlir::Value rowMax,
                           mlir::Value rowSum, int headroom);

} // namespace heddle

#endif // HEDDLE_LINALG_TOTILES_SOFTMAXSTEP_H
