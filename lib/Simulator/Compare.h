//===- Compare.h - Test data, and how close is close enough -----*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_COMPARE_H
#define HEDDLE_SIMULATOR_COMPARE_H

#include "Simulator/Array.h"

namespace heddle::sim {

/// What the choice of data and tolerance depends on. Precisions are counts of
/// significant bits.
struct Arithmetic {
  static constexpr int kF64Bits = 53;
  /// The longest reduction.
  int64_t depth = 0;
  int accumulatorBits = kF64Bits;
  /// The least precision that matrix units cut inputs to.
  int inputBits = kF64Bits;
  /// The least precision of a function such as tanh.
  int functionBits = kF64Bits;
  /// The least precision of any value.
  int narrowestBits = kF64Bits;
  int reductions = 0;
  /// Whether anything is computed besides reductions.
  bool hasElementwise = false;
  /// Whether the payload brings tensors of its own, such as weights.
  bool hasConstants = false;
};

/// The data and the tolerance for one comparison.
///
/// Floats are drawn from +-[0.5, 1], so no product is below 0.25, and the
/// tolerance stays well under that. The data has few enough bits for sums to be
/// exact where a narrow accumulator would round by more, and where an epilogue
/// could magnify a rounding.
struct Precision {
  explicit Precision(const Arithmetic &arithmetic);

  /// The significant bits of the data.
  int dataBits;
  /// The error allowed, as a share of an output's typical size.
  double tolerance;
  /// The size of a typical sum.
  double typicalSum;
  /// Whether outputs are plain sums, and so of that size.
  bool outputsAreSums;
  /// Whether one reduction feeds another.
  bool isChain;
};

/// Fills `array` with nonzero values that depend on `seed` and on each
/// element's place in row-major order. Integers take their whole range; an
/// index, which may be an offset or a size, is 1.
void fillRandomly(const Array &array, const Precision &precision,
                  uint64_t seed);

struct Comparison {
  int64_t compared = 0, mismatches = 0, bothNan = 0;
  double maxError = 0;
  /// Describes the first mismatch.
  std::string example;
};

/// Compares the elements for whose address in `actual` `isChecked` is true; all
/// of them if it is null. Integers must be equal.
Comparison compare(const Array &actual, const Array &expected,
                   const Precision &precision,
                   llvm::function_ref<bool(const std::byte *)> isChecked);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_COMPARE_H
