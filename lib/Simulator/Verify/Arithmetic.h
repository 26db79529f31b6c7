//===- Arithmetic.h - How precisely a function computes ---------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_ARITHMETIC_H
#define HEDDLE_SIMULATOR_VERIFY_ARITHMETIC_H

#include "Simulator/Host/Program.h"
#include "Simulator/Host/Shapes.h"
#include "Simulator/Verify/Dataflow.h"

namespace heddle::sim {

/// What the choice of data and tolerance depends on. Precisions are counts of
/// significant bits.
struct Arithmetic {
  static constexpr int kShortSumBits = 14, kF32Bits = 24, kF64Bits = 53;

  /// `roundedBits` is the precision that a knob asked `subject` to round to.
  Arithmetic(mlir::func::FuncOp function, const Dataflow &flow,
             const ShapeClasses &classes, llvm::ArrayRef<Shape> shapes,
             const Program &subject, int roundedBits);

  /// Whether each output is one sum of the arguments or of their products.
  bool isPlainSum() const {
    return reductions == 1 && !hasElementwise && !hasFunctions &&
           !hasUnknownDepth && !hasConstants;
  }
  /// The size of a sum of `depth` terms that are about 1.
  double getTypicalSum() const {
    return std::sqrt(std::max<int64_t>(depth, 4));
  }
  /// The bits of level data with which no sum rounds.
  int getExactDataBits() const;
  /// What rounding may add to `output`, as a share of its size, even where the
  /// reference happens to be exact. A null one stands for any.
  double getLeastError(mlir::Value output) const;
  /// The least precision of the values that `output` is computed from.
  int getNarrowestBits(mlir::Value output) const;
  /// The same, for when the reference's error cannot be measured.
  double getLikelyError(bool sumsAreExact) const;

  /// Whether the result of a function is rounded to under 32 bits on its way to
  /// `output`.
  bool narrowsFunction(mlir::Value output) const;

  const Dataflow &flow;
  /// The longest reduction.
  int64_t depth = 0;
  int accumulatorBits = kF64Bits;
  /// The least precision that the subject cuts values to, where the payload
  /// does not: to tf32, for example.
  int roundedBits;
  /// The least precision of a function such as tanh.
  int functionBits = kF64Bits;
  /// The least precision of any value.
  int narrowestBits = kF64Bits;
  int reductions = 0;
  /// Whether anything is computed besides reductions.
  bool hasElementwise = false;
  bool hasFunctions = false;
  /// Whether floats are compared or rounded to whole numbers, and all of those
  /// have one right value, so that a tie must break as in the reference.
  bool hasExactChoices = false;
  /// Whether the payload brings tensors of its own, such as weights.
  bool hasConstants = false;
  bool hasUnknownDepth = false;
  /// Whether the subject gives fp8 to wgmma, whose sums keep 14 bits.
  bool hasShortSums = false;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_ARITHMETIC_H
