//===- Powers.cpp - Whole powers ------------------------------------------===//

#include "CodeGen/Powers.h"

#include "Support/Evaluate.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::arith;
using heddle::findNumber;

/// Each product adds half a unit of error. Below -1, the divisor could overflow
/// where the power does not vanish.
static Value multiplyOut(ImplicitLocOpBuilder &b, Value x, Value exponent) {
  double number = findNumber(exponent).value_or(NAN);
  if (!llvm::is_contained({-1.0, 0.0, 1.0, 2.0, 3.0, 4.0}, number))
    return {};
  if (number <= 0) {
    Value one = ConstantOp::create(b, b.getFloatAttr(x.getType(), 1));
    return number ? DivFOp::create(b, one, x) : one;
  }
  if (number == 1)
    return x;
  Value square = MulFOp::create(b, x, x);
  return number == 2 ? square
                     : MulFOp::create(b, square, number == 3 ? x : square);
}

/// The exponent may have more bits than a float. Cut in two, each part is exact
/// wherever the power is neither 0 nor infinite, and the low one has the sign.
static Value raiseFloat(ImplicitLocOpBuilder &b, Value x, Value exponent) {
  constexpr int64_t kLowLimit = 1 << 16;
  auto raise = [&](Value part) -> Value {
    return math::PowFOp::create(b, x,
                                b.createOrFold<SIToFPOp>(x.getType(), part));
  };
  if (exponent.getType().getIntOrFloatBitWidth() <= 24 ||
      std::abs(findNumber(exponent).value_or(INFINITY)) < kLowLimit)
    return raise(exponent);
  Value low = RemSIOp::create(
      b, exponent, ConstantIntOp::create(b, exponent.getType(), kLowLimit));
  Value small = raise(low);
  return MulFOp::create(b, small, raise(SubIOp::create(b, exponent, low)));
}

/// By squaring. A negative power is 0, unless it is of 1 or -1.
static Value raiseInteger(ImplicitLocOpBuilder &b, Value x, Value exponent) {
  Type type = x.getType();
  auto get = [&](int64_t number) -> Value {
    return ConstantOp::create(b, b.getIntegerAttr(type, number));
  };
  if (type.isInteger(1))
    return OrIOp::create(b, x, XOrIOp::create(b, exponent, get(1)));
  Value zero = get(0), one = get(1);
  SmallVector types(3, type);
  auto loop = scf::WhileOp::create(
      b, types, ValueRange{one, x, exponent},
      [&](OpBuilder &in, Location loc, ValueRange state) {
        scf::ConditionOp::create(
            in, loc, CmpIOp::create(in, loc, CmpIPredicate::ne, state[2], zero),
            state);
      },
      [&](OpBuilder &builder, Location loc, ValueRange state) {
        ImplicitLocOpBuilder in(loc, builder);
        Value isOdd = CmpIOp::create(in, CmpIPredicate::ne,
                                     AndIOp::create(in, state[2], one), zero);
        Value factor = SelectOp::create(in, isOdd, state[1], one);
        scf::YieldOp::create(in,
                             ValueRange{MulIOp::create(in, state[0], factor),
                                        MulIOp::create(in, state[1], state[1]),
                                        ShRUIOp::create(in, state[2], one)});
      });
  Value isNegative = CmpIOp::create(b, CmpIPredicate::slt, exponent, zero);
  Value isLarge =
      CmpIOp::create(b, CmpIPredicate::ugt, AddIOp::create(b, x, one), get(2));
  return SelectOp::create(b, AndIOp::create(b, isNegative, isLarge), zero,
                          loop.getResult(0));
}

Value heddle::expandPower(ImplicitLocOpBuilder &b, Operation *op) {
  if (!isa<math::IPowIOp, math::FPowIOp, math::PowFOp>(op))
    return {};
  Value x = op->getOperand(0), exponent = op->getOperand(1);
  if (isa<math::IPowIOp>(op))
    return raiseInteger(b, x, exponent);
  if (exponent.getType().isIndex())
    exponent = b.createOrFold<IndexCastOp>(b.getI64Type(), exponent);
  Value product = multiplyOut(b, x, exponent);
  return product || isa<math::PowFOp>(op) ? product
                                          : raiseFloat(b, x, exponent);
}
