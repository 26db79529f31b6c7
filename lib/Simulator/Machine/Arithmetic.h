//===- Arithmetic.h - The functions that both vendors have ------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_ARITHMETIC_H
#define HEDDLE_SIMULATOR_MACHINE_ARITHMETIC_H

#include "Simulator/Machine/Code.h"

namespace heddle::sim {

unsigned getFloatBits(Element type);
double widen(Element type, Word bits);
/// With `staysFinite`, what is too large becomes the largest number.
Word narrow(double value, Element type, Rounding rounding = Rounding::Nearest,
            bool staysFinite = false);

/// The bits of Mode::detail that say when a comparison holds, as in LLVM's
/// fcmp.
enum Relation : uint8_t { kEqual = 1, kGreater = 2, kLess = 4, kUnordered = 8 };

namespace fn {

// Integers.
Word add(const Inputs &x);
Word subtract(const Inputs &x);
Word addSaturating(const Inputs &x);
Word subtractSaturating(const Inputs &x);
/// The whole product, where that has at most 64 bits.
Word multiply(const Inputs &x);
Word multiplyHigh(const Inputs &x);
/// Neither vendor traps on zero; here the quotient has every bit set.
Word divide(const Inputs &x);
Word remainder(const Inputs &x);
Word minimum(const Inputs &x);
Word maximum(const Inputs &x);
Word magnitude(const Inputs &x);
Word compare(const Inputs &x);
/// Saturation is to `detail` bits, signed if those are negated.
Word convert(const Inputs &x);
/// The atomics that wrap round at `b`.
Word increment(const Inputs &x);
Word decrement(const Inputs &x);

// Bits.
Word bitAnd(const Inputs &x);
Word bitOr(const Inputs &x);
Word bitXor(const Inputs &x);
/// A shift by the width or more leaves none of `a`.
Word shiftLeft(const Inputs &x);
Word shiftRight(const Inputs &x);
/// `c` bits of `a`, from bit `b`.
Word extractField(const Inputs &x);
/// a | b << c
Word concatenate(const Inputs &x);
Word countOnes(const Inputs &x);
Word countLeadingZeros(const Inputs &x);
Word reverseBits(const Inputs &x);
/// c ? a : b
Word select(const Inputs &x);
/// a == c ? b : a
Word swapIfEqual(const Inputs &x);
Word second(const Inputs &x);

// Floats.
Word addReal(const Inputs &x);
Word subtractReal(const Inputs &x);
Word multiplyReal(const Inputs &x);
Word multiplyAddReal(const Inputs &x);
Word divideReal(const Inputs &x);
Word squareRoot(const Inputs &x);
Word minimumReal(const Inputs &x);
Word maximumReal(const Inputs &x);
Word compareReal(const Inputs &x);
/// Whether the class of `a` is among the bits `b`, as in llvm.is.fpclass.
Word testClass(const Inputs &x);
Word convertReal(const Inputs &x);
Word roundToWhole(const Inputs &x);
/// It saturates at the mode's integer type, and makes 0 of a NaN.
Word realToInteger(const Inputs &x);
Word integerToReal(const Inputs &x);
// A card approximates these; here they are exact.
Word reciprocal(const Inputs &x);
Word reciprocalRoot(const Inputs &x);
Word exp2(const Inputs &x);
Word log2(const Inputs &x);

} // namespace fn
} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_ARITHMETIC_H
