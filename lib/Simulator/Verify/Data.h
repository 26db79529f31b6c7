//===- Data.h - Random arguments --------------------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_DATA_H
#define HEDDLE_SIMULATOR_VERIFY_DATA_H

#include "Simulator/Verify/Needs.h"
#include "Simulator/Verify/Values.h"

namespace heddle::sim {

/// One way to draw data. Floats have either sign unless they must be positive.
struct DataStyle {
  enum class Kind : uint8_t {
    /// Floats from 1/4 to 2 times their scale, and integers that tell most.
    Scaled,
    /// Floats from 1/2 to 1, so that each term of a sum shows, and any
    /// integers.
    Level,
    /// Floats from 1/32 to 16, and any integers.
    Wide,
  };
  Kind kind = Kind::Scaled;
  /// The most significant bits of a float.
  int bits = 53;
  /// Multiplies every float.
  double scale = 1;
  bool isPositive = false;
  /// Whether rows and columns differ in size and sign, so that their long sums
  /// do.
  bool isUneven = false;
  /// Multiplies the activations alone. Some of their rows then have one sign.
  double stress = 1;
  /// Whether some rows of the activations are zero.
  bool hasZeros = false;
  bool takesLastIndex = false;
  /// Whether integers that index nothing may be negative.
  bool hasNegatives = false;
  /// Divides the limit of every index.
  int64_t indexDivisor = 1;
};

/// A scalar `index`, which may be an offset or a size, is 1.
Values drawValues(mlir::Type type, llvm::ArrayRef<int64_t> shape,
                  const Needs &needs, const DataStyle &style, uint64_t seed);

/// Moves each float of 16 bits or more by a few units of its `bits`th bit.
/// `isMirrored` moves each the other way.
Values nudgeValues(Values values, int bits, uint64_t seed, bool isMirrored);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_DATA_H
