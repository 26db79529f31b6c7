//===- Floats.cpp - Functions of floats -----------------------------------===//
//
// Narrow floats are computed in doubles. A sum that is inexact even there is
// rounded to odd, so that rounding it again gives what rounding once would.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Arithmetic.h"
#include "Simulator/Machine/Elements.h"
#include "llvm/ADT/FloatingPointMode.h"

#include <cfenv>
#include <cmath>

using namespace heddle::sim;
using enum Element;

namespace {
struct Format {
  int exponentBits, fractionBits, bias;
  /// The bits of the largest number, of what exceeds it, and of a NaN.
  Word largest, overflow, nan;
};
} // namespace

static Format getFormat(Element type) {
  switch (type) {
  case F16:
    return {5, 10, 15, 0x7BFF, 0x7C00, 0x7FFF};
  case BF16:
    return {8, 7, 127, 0x7F7F, 0x7F80, 0x7FFF};
  case TF32:
    return {8, 10, 127, 0x3FBFF, 0x3FC00, 0x3FFFF};
  case E4M3:
    return {4, 3, 7, 0x7E, 0x7F, 0x7F};
  case E5M2:
    return {5, 2, 15, 0x7B, 0x7C, 0x7F};
  case E4M3Fnuz:
    return {4, 3, 8, 0x7F, 0x80, 0x80};
  case E5M2Fnuz:
    return {5, 2, 16, 0x7F, 0x80, 0x80};
  case F64:
    return {11, 52, 1023, 0, 0, 0};
  default:
    return {8, 23, 127, 0x7F7FFFFF, 0x7F800000, 0x7FFFFFFF};
  }
}

unsigned heddle::sim::getFloatBits(Element type) { return 8 * getBytes(type); }

double heddle::sim::widen(Element type, Word bits) {
  return type == F64 ? std::bit_cast<double>(bits)
                     : widen(type, reinterpret_cast<const std::byte *>(&bits));
}

Word heddle::sim::narrow(double value, Element type, Rounding rounding,
                         bool staysFinite) {
  auto bits = std::bit_cast<Word>(value);
  if (type == F64)
    return bits;
  Format format = getFormat(type);
  int padding = type == TF32 ? 13 : 0;
  if (std::isnan(value))
    return format.nan << padding;
  bool isNegative = bits >> 63;
  bool isOutward = rounding == (isNegative ? Rounding::Down : Rounding::Up);
  bool isNearest = rounding == Rounding::Nearest || rounding == Rounding::Away;

  int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
  Word significand = (bits & llvm::maxUIntN(52)) | Word{exponent > -1023} << 52;
  int kept = std::max(exponent, 1 - format.bias);
  int shift = std::min(52 - format.fractionBits + kept - exponent, 62);
  Word result =
      (static_cast<Word>(kept + format.bias - 1) << format.fractionBits) +
      (significand >> shift);
  Word rest = significand & llvm::maxUIntN(shift),
       half = Word{1} << (shift - 1);
  result += isNearest
                ? rest > half || (rest == half &&
                                  (result % 2 || rounding == Rounding::Away))
                : isOutward && rest;
  if (result > format.largest)
    result = !staysFinite && (isNearest || isOutward || std::isinf(value))
                 ? format.overflow
                 : format.largest;
  // Where the NaN is 0x80, there is no -0.
  if (isNegative && (result || format.nan != 0x80))
    result |= Word{1} << (format.exponentBits + format.fractionBits);
  return result << padding;
}

static double getLeastNormal(Element type) {
  return std::bit_cast<double>(static_cast<Word>(1024 - getFormat(type).bias)
                               << 52);
}

static double flush(double value, Element type) {
  return std::abs(value) < getLeastNormal(type) ? std::copysign(0.0, value)
                                                : value;
}

double Inputs::toReal(Word word) const {
  double value = widen(mode.type, word);
  return mode.flags & Mode::kFlushesInputs ? flush(value, mode.type) : value;
}

Word Inputs::round(double value) const {
  if (mode.flags & Mode::kSaturates)
    value = value > 0 ? std::min(value, 1.0) : 0;
  if (mode.flags & Mode::kRectifies && value <= 0)
    value = 0;
  Word bits = narrow(value, mode.result, mode.rounding,
                     mode.flags & Mode::kStaysFinite);
  return mode.flags & Mode::kFlushesResult
             ? narrow(flush(widen(mode.result, bits), mode.result), mode.result)
             : bits;
}

/// Most arithmetic is this kind, which the host does as it is.
static bool isPlainSingle(const Mode &mode) {
  return mode.type == F32 && mode.rounding == Rounding::Nearest && !mode.flags;
}
static float toSingle(Word word) {
  return std::bit_cast<float>(static_cast<uint32_t>(word));
}
static Word toWord(float value) {
  return std::isnan(value) ? 0x7FFFFFFF : std::bit_cast<uint32_t>(value);
}

/// Calls `compute` with the host rounding doubles as the mode asks.
static Word computeDirected(const Inputs &x, auto compute) {
  if (x.mode.rounding == Rounding::Nearest)
    return x.round(compute(x.toReal(x.a), x.toReal(x.b), x.toReal(x.c)));
  // Volatile keeps the computation between the two changes.
  volatile double a = x.toReal(x.a), b = x.toReal(x.b), c = x.toReal(x.c);
  std::fesetround(x.mode.rounding == Rounding::Zero ? FE_TOWARDZERO
                  : x.mode.rounding == Rounding::Up ? FE_UPWARD
                                                    : FE_DOWNWARD);
  volatile double result = compute(a, b, c);
  std::fesetround(FE_TONEAREST);
  return x.round(result);
}

static double addToOdd(double a, double b) {
  double sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
  auto bits = std::bit_cast<Word>(sum);
  if (!std::isfinite(sum) || error == 0 || bits % 2)
    return sum;
  return std::bit_cast<double>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

static bool roundsTwice(const Mode &mode) {
  return mode.result != F64 && mode.rounding == Rounding::Nearest;
}

Word fn::addReal(const Inputs &x) {
  if (isPlainSingle(x.mode))
    return toWord(toSingle(x.a) + toSingle(x.b));
  return computeDirected(x, [](double a, double b, double) { return a + b; });
}

Word fn::subtractReal(const Inputs &x) {
  if (isPlainSingle(x.mode))
    return toWord(toSingle(x.a) - toSingle(x.b));
  return computeDirected(x, [](double a, double b, double) { return a - b; });
}

Word fn::multiplyReal(const Inputs &x) {
  if (isPlainSingle(x.mode))
    return toWord(toSingle(x.a) * toSingle(x.b));
  return computeDirected(x, [](double a, double b, double) { return a * b; });
}

Word fn::multiplyAddReal(const Inputs &x) {
  if (isPlainSingle(x.mode))
    return toWord(std::fma(toSingle(x.a), toSingle(x.b), toSingle(x.c)));
  if (roundsTwice(x.mode))
    return x.round(addToOdd(x.toReal(x.a) * x.toReal(x.b), x.toReal(x.c)));
  return computeDirected(
      x, [](double a, double b, double c) { return std::fma(a, b, c); });
}

Word fn::divideReal(const Inputs &x) {
  return computeDirected(x, [](double a, double b, double) { return a / b; });
}

Word fn::squareRoot(const Inputs &x) {
  return computeDirected(x,
                         [](double a, double, double) { return std::sqrt(a); });
}

Word fn::reciprocal(const Inputs &x) {
  return computeDirected(x, [](double a, double, double) { return 1 / a; });
}

Word fn::reciprocalRoot(const Inputs &x) {
  return x.round(1 / std::sqrt(x.toReal(x.a)));
}
Word fn::exp2(const Inputs &x) { return x.round(std::exp2(x.toReal(x.a))); }
Word fn::log2(const Inputs &x) { return x.round(std::log2(x.toReal(x.a))); }

static Word choose(const Inputs &x, bool wantsLess) {
  double a = x.toReal(x.a), b = x.toReal(x.b);
  if (std::isunordered(a, b))
    return x.round(std::isnan(a) == bool(x.mode.flags & Mode::kKeepsNan) ? a
                                                                         : b);
  return x.round((a == b ? std::signbit(a) : a < b) == wantsLess ? a : b);
}

Word fn::minimumReal(const Inputs &x) { return choose(x, true); }
Word fn::maximumReal(const Inputs &x) { return choose(x, false); }

Word fn::compareReal(const Inputs &x) {
  double a = x.toReal(x.a), b = x.toReal(x.b);
  return (x.mode.detail & (a == b  ? kEqual
                           : a < b ? kLess
                           : a > b ? kGreater
                                   : kUnordered)) != 0;
}

Word fn::testClass(const Inputs &x) {
  using namespace llvm;
  double value = x.toReal(x.a);
  bool isQuiet = x.a >> (getFormat(x.mode.type).fractionBits - 1) & 1;
  FPClassTest found = std::isnan(value)   ? (isQuiet ? fcQNan : fcSNan)
                      : std::isinf(value) ? fcInf
                      : value == 0        ? fcZero
                      : std::abs(value) < getLeastNormal(x.mode.type)
                          ? fcSubnormal
                          : fcNormal;
  return (x.b & found &
          (fcNan | (std::signbit(value) ? fcNegative : fcPositive))) != 0;
}

Word fn::convertReal(const Inputs &x) { return x.round(x.toReal(x.a)); }

static double makeWhole(const Inputs &x) {
  double value = x.toReal(x.a);
  switch (x.mode.rounding) {
  case Rounding::Nearest:
    return std::nearbyint(value);
  case Rounding::Zero:
    return std::trunc(value);
  case Rounding::Down:
    return std::floor(value);
  case Rounding::Up:
    return std::ceil(value);
  default:
    return std::round(value);
  }
}

Word fn::roundToWhole(const Inputs &x) { return x.round(makeWhole(x)); }

Word fn::realToInteger(const Inputs &x) {
  double value = makeWhole(x),
         limit = std::ldexp(1.0, x.mode.bits - x.mode.isSigned);
  if (std::isnan(value))
    return 0;
  if (value >= limit)
    return llvm::maxUIntN(x.mode.bits - x.mode.isSigned);
  return x.mode.isSigned ? static_cast<int64_t>(std::max(value, -limit))
                         : static_cast<Word>(std::max(value, 0.0));
}

Word fn::integerToReal(const Inputs &x) {
  // Each half is exact as a double.
  Word whole = x.extend(x.a), top = whole & ~Word{UINT32_MAX};
  double high = x.mode.isSigned ? static_cast<double>(static_cast<int64_t>(top))
                                : static_cast<double>(top);
  double low = static_cast<uint32_t>(whole);
  if (roundsTwice(x.mode))
    return x.round(addToOdd(high, low));
  Inputs halves{std::bit_cast<Word>(high), std::bit_cast<Word>(low), 0, x.mode};
  halves.mode.type = F64;
  return addReal(halves);
}
