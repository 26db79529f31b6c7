//===- Compare.h - Test data, and how close is close enough -----*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_COMPARE_H
#define HEDDLE_SIMULATOR_COMPARE_H

#include "Simulator/Array.h"

namespace heddle::sim {

/// The data and the tolerance for one comparison.
///
/// Floats are drawn from +-[0.5, 1], so no product is below 0.25, and the
/// tolerance stays well under that. Where a narrow accumulator would round by
/// more, the data has fewer bits, few enough for its sums to be exact.
struct Precision {
  /// `accumulatorBits` and `inputBits` count significant bits.
  Precision(int64_t depth, int accumulatorBits, int inputBits);

  /// Allows for functions such as tanh, computed with so many significant bits.
  void allowFunctionsOf(int bits);

  /// The significant bits of the data.
  int dataBits;
  /// The error allowed in a sum of `depth` products.
  double sumTolerance;
  /// The usual size of such a sum.
  double typicalSum;
};

/// Fills `array` with nonzero values that depend on `seed` and on each
/// element's place in row-major order. Integers take their whole range.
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
