//===- Integers.cpp - Functions of integers and bits ----------------------===//

#include "Simulator/Machine/Arithmetic.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <bit>

using namespace heddle::sim;

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

static Wide getValue(const Inputs &x, Word word) {
  return x.mode.isSigned ? Wide{x.toSigned(word)} : Wide{word};
}

static Word saturate(Wide value, unsigned bits, bool isSigned) {
  Wide limit = Wide{1} << (bits - isSigned);
  return static_cast<Word>(std::clamp(value, isSigned ? -limit : 0, limit - 1));
}

Word fn::add(const Inputs &x) { return x.a + x.b; }
Word fn::subtract(const Inputs &x) { return x.a - x.b; }

Word fn::addSaturating(const Inputs &x) {
  return saturate(getValue(x, x.a) + getValue(x, x.b), x.mode.bits,
                  x.mode.isSigned);
}

Word fn::subtractSaturating(const Inputs &x) {
  return saturate(getValue(x, x.a) - getValue(x, x.b), x.mode.bits,
                  x.mode.isSigned);
}

Word fn::multiply(const Inputs &x) { return x.extend(x.a) * x.extend(x.b); }

Word fn::multiplyHigh(const Inputs &x) {
  return static_cast<UnsignedWide>(getValue(x, x.a)) * getValue(x, x.b) >>
         x.mode.bits;
}

Word fn::divide(const Inputs &x) {
  if (!x.b)
    return ~Word{0};
  if (!x.mode.isSigned)
    return x.a / x.b;
  return x.toSigned(x.b) == -1 ? -x.a : x.toSigned(x.a) / x.toSigned(x.b);
}

Word fn::remainder(const Inputs &x) { return x.a - divide(x) * x.b; }

static bool isLess(const Inputs &x) {
  return x.mode.isSigned ? x.toSigned(x.a) < x.toSigned(x.b) : x.a < x.b;
}

Word fn::minimum(const Inputs &x) { return isLess(x) ? x.a : x.b; }
Word fn::maximum(const Inputs &x) { return isLess(x) ? x.b : x.a; }
Word fn::magnitude(const Inputs &x) { return x.toSigned(x.a) < 0 ? -x.a : x.a; }

Word fn::compare(const Inputs &x) {
  return (x.mode.detail & (x.a == x.b  ? kEqual
                           : isLess(x) ? kLess
                                       : kGreater)) != 0;
}

Word fn::convert(const Inputs &x) {
  auto bits = static_cast<int16_t>(x.mode.detail);
  return x.mode.flags & Mode::kSaturates
             ? saturate(getValue(x, x.a), std::abs(bits), bits < 0)
             : x.extend(x.a);
}

Word fn::increment(const Inputs &x) { return x.a >= x.b ? 0 : x.a + 1; }
Word fn::decrement(const Inputs &x) {
  return !x.a || x.a > x.b ? x.b : x.a - 1;
}

Word fn::bitAnd(const Inputs &x) { return x.a & x.b; }
Word fn::bitOr(const Inputs &x) { return x.a | x.b; }
Word fn::bitXor(const Inputs &x) { return x.a ^ x.b; }
Word fn::shiftLeft(const Inputs &x) { return x.b < 64 ? x.a << x.b : 0; }

Word fn::shiftRight(const Inputs &x) {
  if (x.mode.isSigned)
    return x.toSigned(x.a) >> std::min<Word>(x.b, 63);
  return x.b < 64 ? x.a >> x.b : 0;
}

Word fn::extractField(const Inputs &x) {
  Word first = x.b & 0xFF, length = std::min<Word>(x.c & 0xFF, 64);
  if (!length)
    return 0;
  Word field = shiftRight({x.a, first, 0, x.mode});
  return x.mode.isSigned ? llvm::SignExtend64(field, length)
                         : field & llvm::maxUIntN(length);
}

Word fn::concatenate(const Inputs &x) { return x.a | x.b << x.c; }
Word fn::countOnes(const Inputs &x) { return std::popcount(x.a); }
Word fn::countLeadingZeros(const Inputs &x) {
  return x.mode.bits - std::bit_width(x.a);
}
Word fn::reverseBits(const Inputs &x) {
  return llvm::reverseBits(x.a) >> (64 - x.mode.bits);
}
Word fn::select(const Inputs &x) { return x.c ? x.a : x.b; }
Word fn::swapIfEqual(const Inputs &x) { return x.a == x.c ? x.b : x.a; }
Word fn::second(const Inputs &x) { return x.b; }
