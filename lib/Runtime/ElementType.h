//===- ElementType.h - Element types, by MLIR's names -----------*- C++ -*-===//

#ifndef HEDDLE_RUNTIME_ELEMENTTYPE_H
#define HEDDLE_RUNTIME_ELEMENTTYPE_H

#include <cstdint>
#include <string>

namespace heddle::runtime {

struct ElementType {
  /// What a float format does with its largest exponent and with -0.
  enum class Specials : uint8_t { Ieee, OneNan, NegativeZeroIsNan };

  std::string name;
  int bits = 0;
  /// 0 for an integer.
  int exponentBits = 0;
  Specials specials = Specials::Ieee;

  /// Fails for a name that it does not know.
  static ElementType parse(const std::string &name);

  bool isFloat() const { return exponentBits > 0; }
  /// Whether it is a bare exponent, with no sign and no zero.
  bool isPowerOfTwo() const { return exponentBits == bits; }
  int64_t getBytes() const;

  /// Converts a float to its bits, rounding to nearest even, and back.
  uint64_t encode(double value) const;
  double decode(uint64_t word) const;
};

} // namespace heddle::runtime

#endif // HEDDLE_RUNTIME_ELEMENTTYPE_H
