//===- IntegerInstructions.cpp - PTX's instructions on integers and bits --===//

#include "Simulator/Ptx/Translator.h"

#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace heddle::sim;
using namespace heddle::sim::ptx;
using llvm::StringRef;

static constexpr Slot kZero = KernelBuilder::kZero;

static Type takeInteger(Translator &t) {
  Type type = t.takeType();
  if (type.isFloat())
    t.refuse();
  return type;
}

/// Adds or subtracts with the carry, where the instruction reads or sets it.
static Slot addWithCarry(Translator &t, Type type, Slot x, Slot y,
                         bool subtracts) {
  KernelBuilder &b = t.b;
  bool takesCarry = t.getName().ends_with("c"), setsCarry = t.take("cc");
  if (!takesCarry && !setsCarry)
    return b.compute(subtracts ? fn::subtract : fn::add, type.bits, x, y);
  // The flag is the carry of x + ~y + 1, and not the borrow that the ISA names:
  // nvcc's 128-bit division follows a subc with an addc.
  Mode mode{.bits = static_cast<uint8_t>(type.bits)};
  if (subtracts)
    y = b.compute(fn::bitXor, type.bits, y, b.getConstant(~Word{0}));
  Slot in = takesCarry ? t.carry : b.getConstant(subtracts);
  Slot sum = b.compute([](const Inputs &v) { return v.a + v.b + v.c; }, mode,
                       type.bits, x, y, in);
  if (setsCarry)
    b.take(t.carry, b.compute(
                        [](const Inputs &v) -> Word {
                          Word room = llvm::maxUIntN(v.mode.bits) - v.a;
                          return v.b > room || (v.b == room && v.c);
                        },
                        mode, 1, x, y, in));
  return sum;
}

static void translateSum(Translator &t, Type type) {
  bool subtracts = t.getName().starts_with("sub");
  if (t.take("sat")) {
    t.apply(subtracts ? fn::subtractSaturating : fn::addSaturating, type,
            type.getMode(), 2);
  } else if (type.lanes > 1) {
    t.apply(subtracts ? fn::subtract : fn::add, type, type.getMode(), 2);
  } else {
    const Operand &result = t.next();
    Slot x = t.read(type), y = t.read(type);
    t.write(result, addWithCarry(t, type, x, y, subtracts), type.bits);
  }
}

static void translateProduct(Translator &t, Type type) {
  enum Part : uint8_t { Low, High, Wide };
  unsigned part = t.takeIndex({"lo", "hi", "wide"});
  Type whole = Type::getBits(part == Wide ? 2 * type.bits : type.bits);
  if (whole.bits > 64 || type.lanes > 1)
    t.refuse();
  Function function = part == High ? fn::multiplyHigh : fn::multiply;
  Mode mode = type.getMode();
  if (t.getName().ends_with("24")) {
    mode.bits = 24;
    mode.detail = part == High ? 16 : 0;
    function = [](const Inputs &x) {
      return x.extend(x.a & 0xFFFFFF) * x.extend(x.b & 0xFFFFFF) >>
             x.mode.detail;
    };
  }
  const Operand &result = t.next();
  Slot x = t.read(type), y = t.read(type);
  Slot product = t.b.compute(function, mode, whole.bits, x, y);
  if (t.getName().starts_with("mad"))
    product = addWithCarry(t, whole, product, t.read(whole), false);
  t.write(result, product, whole.bits);
}

/// Those that floats have too.
static void translateArithmetic(Translator &t) {
  Type type = t.takeType();
  StringRef name = t.getName();
  if (type.isFloat())
    translateFloatArithmetic(t, type);
  else if (name.starts_with("add") || name.starts_with("sub"))
    translateSum(t, type);
  else if (name.starts_with("mul") || name.starts_with("mad"))
    translateProduct(t, type);
  else if (name == "div" || name == "rem")
    t.apply(name == "div" ? fn::divide : fn::remainder, type, type.getMode(),
            2);
  else if (name == "abs")
    t.apply(fn::magnitude, type, type.getMode(), 1);
  else if (name == "neg")
    t.apply([](const Inputs &x) { return -x.a; }, type, type.getMode(), 1);
  else if (!t.take("relu"))
    t.apply(name == "min" ? fn::minimum : fn::maximum, type, type.getMode(), 2);
  else
    t.apply(
        [](const Inputs &x) {
          return fn::maximum(
              {x.mode.detail ? fn::minimum(x) : fn::maximum(x), 0, 0, x.mode});
        },
        type,
        {.bits = type.getMode().bits,
         .isSigned = true,
         .detail = name == "min"},
        2);
}

/// Its first input has the instruction's type, and the others 32 bits. So has
/// the result, if it is a count.
static void applyToBits(Translator &t, Function function, unsigned inputs,
                        bool counts = false, uint16_t detail = 0) {
  Type type = takeInteger(t);
  Mode mode = type.getMode();
  mode.detail = detail;
  const Operand &result = t.next();
  Slot x = t.read(type), y = inputs > 1 ? t.read() : kZero,
       z = inputs > 2 ? t.read() : kZero;
  unsigned bits = counts ? 32 : type.bits;
  t.write(result, t.b.compute(function, mode, bits, x, y, z), bits);
}

template <Function Compute, unsigned Count>
static void translatePlain(Translator &t) {
  Type type = takeInteger(t);
  t.apply(Compute, type, type.getMode(), Count);
}

static Word invert(const Inputs &x) { return ~x.a; }
static Word isZero(const Inputs &x) { return !x.a; }
static Word addDistance(const Inputs &x) {
  return x.c + fn::maximum(x) - fn::minimum(x);
}

static Word findTopBit(const Inputs &x) {
  Word bits = x.mode.isSigned && x.toSigned(x.a) < 0 ? ~x.extend(x.a) : x.a;
  Word width = std::bit_width(bits);
  return !bits ? ~Word{0} : x.mode.detail ? x.mode.bits - width : width - 1;
}

static Word shiftFunnel(const Inputs &x) {
  bool isLeft = x.mode.detail & 1;
  Word both = x.b << 32 | x.a,
       distance = x.mode.detail & 2 ? std::min<Word>(x.c, 32) : x.c % 32;
  return both >> (isLeft ? 32 - distance : distance);
}

static Word permuteBytes(const Inputs &x) {
  // The selectors that each mode makes of the low two bits.
  static constexpr uint16_t kModes[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  Word both = x.b << 32 | x.a, result = 0;
  Word selectors =
      x.mode.detail < std::size(kModes) ? kModes[x.mode.detail][x.c % 4] : x.c;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    Word byte = both >> selectors % 8 * 8 & 0xFF;
    result |= (selectors & 8 ? byte / 0x80 * 0xFF : byte) << 8 * i;
  }
  return result;
}

static Word lookUpBits(const Inputs &x) {
  Word result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if (x.mode.detail >> row & 1)
      result |= (row & 4 ? x.a : ~x.a) & (row & 2 ? x.b : ~x.b) &
                (row & 1 ? x.c : ~x.c);
  return result;
}

static void translateLookUp(Translator &t) {
  Type type = takeInteger(t);
  const Operand &result = t.next();
  Slot x = t.read(type), y = t.read(type), z = t.read(type);
  Mode mode{.detail = static_cast<uint16_t>(t.readNumber(UINT8_MAX))};
  t.write(result, t.b.compute(lookUpBits, mode, type.bits, x, y, z), type.bits);
}

static void translateInsert(Translator &t) {
  Type type = takeInteger(t);
  const Operand &result = t.next();
  Slot field = t.read(type), base = t.read(type), first = t.read(8),
       length = t.read(8);
  Slot mask = t.b.compute(
      [](const Inputs &x) {
        return fn::shiftLeft({llvm::maxUIntN(std::min<Word>(x.b, 64)), x.a});
      },
      64, first, length);
  t.write(
      result,
      t.b.compute([](const Inputs &x) { return (x.a & x.c) | (x.b & ~x.c); },
                  type.bits, t.b.compute(fn::shiftLeft, 64, field, first), base,
                  mask),
      type.bits);
}

static Word getWidth(const Inputs &x, Word width) {
  return x.mode.detail ? std::min<Word>(width, 32) : width % 32;
}

static void translateDotProduct(Translator &t) {
  // The detail has B's sign, and the first of its bytes that is used.
  bool isOfPairs = t.getName() == "dp2a";
  unsigned first = isOfPairs ? 2 * t.takeIndex({"lo", "hi"}) : 0;
  Mode mode = takeInteger(t).getMode();
  mode.bits = isOfPairs ? 16 : 8;
  mode.detail = 2 * first + takeInteger(t).getMode().isSigned;
  t.apply(
      [](const Inputs &x) {
        Word sum = x.c, bits = x.mode.bits;
        for (Word i = 0; i < 32 / bits; ++i)
          sum +=
              fn::extractField({x.a, i * bits, bits, {32, x.mode.isSigned}}) *
              fn::extractField({x.b,
                                (x.mode.detail / 2 + i) * 8,
                                8,
                                {32, x.mode.detail % 2 != 0}});
        return sum;
      },
      Type(), mode, 3);
}

static void translateMove(Translator &t) {
  Type type = t.takeType();
  unsigned lanes =
      t.takeNumber("v").value_or(1) * llvm::divideCeil(type.bits, 64);
  const Operand &to = t.next(), &from = t.next();
  size_t outputs = t.countRegisters(to), inputs = t.countRegisters(from);
  if (lanes > 1) {
    Type part = type.bits > 64 ? Type::getBits(64) : type;
    Translator::Slots values = t.readAll(from, part, lanes);
    for (auto [slot, value] :
         llvm::zip(t.getRegisters(to, part.bits, lanes), values))
      t.b.move(slot, value);
  } else if (!inputs || !outputs || type.bits % inputs || type.bits % outputs ||
             std::min(inputs, outputs) > 1) {
    t.fail("cannot split its type so");
  } else if (outputs == 1) {
    unsigned bits = type.bits / inputs;
    t.write(to,
            t.b.pack(t.readAll(from, inputs > 1 ? Type::getBits(bits) : type,
                               inputs),
                     bits),
            type.bits);
  } else {
    unsigned bits = type.bits / outputs;
    Slot whole = t.read(from, type);
    for (auto [index, slot] :
         llvm::enumerate(t.getRegisters(to, bits, outputs)))
      t.b.take(slot, t.b.extract(whole, index * bits, bits));
  }
}

static void translateSelect(Translator &t) {
  Type type = t.takeType();
  const Operand &result = t.next();
  Slot x = t.read(type), y = t.read(type), test = kZero;
  if (t.getName() == "selp") {
    test = t.read(1);
  } else {
    Type tested = t.takeType();
    Mode mode = tested.getMode();
    mode.flags = t.take("ftz") ? Mode::kFlushesInputs : 0;
    mode.detail = kEqual | kGreater;
    test = t.b.compute(tested.isFloat() ? fn::compareReal : fn::compare, mode,
                       1, t.read(tested));
  }
  t.write(result, t.b.compute(fn::select, type.bits, x, y, test), type.bits);
}

void ptx::addIntegerInstructions(Translator::Handlers &handlers) {
  for (StringRef name :
       {"add", "addc", "sub", "subc", "mul", "mul24", "mad", "madc", "mad24",
        "div", "rem", "abs", "neg", "min", "max"})
    handlers[name] = translateArithmetic;
  handlers["sad"] = translatePlain<addDistance, 3>;
  handlers["dp2a"] = handlers["dp4a"] = translateDotProduct;
  handlers["and"] = translatePlain<fn::bitAnd, 2>;
  handlers["or"] = translatePlain<fn::bitOr, 2>;
  handlers["xor"] = translatePlain<fn::bitXor, 2>;
  handlers["not"] = translatePlain<invert, 1>;
  handlers["cnot"] = translatePlain<isZero, 1>;
  handlers["brev"] = translatePlain<fn::reverseBits, 1>;
  handlers["lop3"] = translateLookUp;
  handlers["bfi"] = translateInsert;
  handlers["mov"] = translateMove;
  handlers["selp"] = handlers["slct"] = translateSelect;
  handlers["shl"] = [](Translator &t) { applyToBits(t, fn::shiftLeft, 2); };
  handlers["shr"] = [](Translator &t) { applyToBits(t, fn::shiftRight, 2); };
  handlers["bfe"] = [](Translator &t) { applyToBits(t, fn::extractField, 3); };
  handlers["popc"] = [](Translator &t) {
    applyToBits(t, fn::countOnes, 1, true);
  };
  handlers["clz"] = [](Translator &t) {
    applyToBits(t, fn::countLeadingZeros, 1, true);
  };
  handlers["bfind"] = [](Translator &t) {
    applyToBits(t, findTopBit, 1, true, t.take("shiftamt"));
  };
  handlers["shf"] = [](Translator &t) {
    applyToBits(t, shiftFunnel, 3, false,
                t.takeIndex({"r", "l"}) + 2 * t.takeIndex({"wrap", "clamp"}));
  };
  handlers["prmt"] = [](Translator &t) {
    applyToBits(
        t, permuteBytes, 3, false,
        t.takeIndex({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}, UINT8_MAX));
  };
  handlers["szext"] = [](Translator &t) {
    applyToBits(
        t,
        [](const Inputs &x) {
          return fn::extractField({x.a, 0, getWidth(x, x.b), x.mode});
        },
        2, false, t.takeIndex({"wrap", "clamp"}));
  };
  handlers["bmsk"] = [](Translator &t) {
    applyToBits(
        t,
        [](const Inputs &x) {
          return llvm::maxUIntN(getWidth(x, x.b)) << getWidth(x, x.a);
        },
        2, false, t.takeIndex({"wrap", "clamp"}));
  };
}
