//===- Activations.cpp - exp, erf and tanh in few instructions ------------===//
//
// An epilogue does one for each of a thread's 128 sums. Upstream's forms divide
// exactly, which on a GPU is a call, and the sums then spill around it.
//
// erf and tanh are each an odd polynomial near 0, and further out 1 less a tail
// that takes one exp2. The coefficients are minimax fits, the highest power
// first.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Activations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;

namespace {
class FloatMath : public ImplicitLocOpBuilder {
public:
  explicit FloatMath(ImplicitLocOpBuilder &b) : ImplicitLocOpBuilder(b) {}

  Value exp(Value x);
  Value erf(Value x);
  Value tanh(Value x);

private:
  Value get(double number) {
    return arith::ConstantOp::create(*this, getFloatAttr(getF32Type(), number));
  }
  Value exp2(Value x) {
    return math::Exp2Op::create(*this, x, arith::FastMathFlags::afn);
  }
  Value getPolynomial(Value x, ArrayRef<double> coefficients);
  /// x + x * near(x^2) below `border`, and from there 1 - tail(|x|). The tail
  /// vanishes by `limit`.
  Value join(Value x, ArrayRef<double> near, double border, double limit,
             function_ref<Value(Value)> tail);
};
} // namespace

Value FloatMath::getPolynomial(Value x, ArrayRef<double> coefficients) {
  Value sum = get(coefficients.front());
  for (double coefficient : coefficients.drop_front())
    sum = math::FmaOp::create(*this, sum, x, get(coefficient));
  return sum;
}

Value FloatMath::join(Value x, ArrayRef<double> near, double border,
                      double limit, function_ref<Value(Value)> tail) {
  Value size = math::AbsFOp::create(*this, x);
  Value small = math::FmaOp::create(
      *this, getPolynomial(arith::MulFOp::create(*this, x, x), near), size,
      size);
  Value large = arith::SubFOp::create(
      *this, get(1), tail(arith::MinNumFOp::create(*this, size, get(limit))));
  // A NaN is not large, and so stays a NaN.
  Value isLarge = arith::CmpFOp::create(*this, arith::CmpFPredicate::OGE, size,
                                        get(border));
  return math::CopySignOp::create(
      *this, arith::SelectOp::create(*this, isLarge, large, small), x);
}

Value FloatMath::exp(Value x) {
  // 2^n * 2^(x log2(e) - n). With n no less than a normal number's exponent,
  // the last product makes the subnormals, which exp2 would flush.
  constexpr float kHigh = std::numbers::log2e_v<float>;
  Value n = math::RoundEvenOp::create(
      *this, arith::MulFOp::create(*this, x, get(kHigh)));
  n = arith::MaxNumFOp::create(*this, n, get(-126));
  n = arith::MinNumFOp::create(*this, n, get(127));
  Value rest = math::FmaOp::create(*this, x, get(kHigh),
                                   arith::NegFOp::create(*this, n));
  rest = math::FmaOp::create(*this, x, get(std::numbers::log2e - kHigh), rest);
  // Added to 2^23, a whole number lies in the low bits.
  Value biased = arith::BitcastOp::create(
      *this, getI32Type(), arith::AddFOp::create(*this, n, get(0x1p23 + 127)));
  Value power = arith::BitcastOp::create(
      *this, getF32Type(),
      arith::ShLIOp::create(*this, biased,
                            arith::ConstantIntOp::create(*this, 23, 32)));
  return arith::MulFOp::create(*this, exp2(rest), power);
}

Value FloatMath::erf(Value x) {
  constexpr std::array kNear = {7.8538098e-05, -0.000801017974, 0.00518832635,
                                -0.026853811,  0.112835854,     -0.37612626,
                                0.128379166};
  // The logarithm of erfc, to base 2.
  constexpr std::array kTail = {0.000240476642, -0.00398277445, 0.0304605868,
                                -0.146636337,   -0.923009813,   -1.62466609,
                                -0.000822775124};
  return join(x, kNear, 1, 4,
              [&](Value size) { return exp2(getPolynomial(size, kTail)); });
}

Value FloatMath::tanh(Value x) {
  constexpr std::array kNear = {-0.00570493378, 0.0206390414, -0.0537397005,
                                0.133314416,    -0.333332807, 0.0};
  return join(x, kNear, 0.625, 10, [&](Value size) -> Value {
    Value power =
        exp2(arith::MulFOp::create(*this, size, get(2 * std::numbers::log2e)));
    return arith::DivFOp::create(*this, get(2),
                                 arith::AddFOp::create(*this, power, get(1)),
                                 arith::FastMathFlags::afn);
  });
}

Value heddle::expandActivation(ImplicitLocOpBuilder &b, Operation *op) {
  if (!isa<math::ExpOp, math::ErfOp, math::TanhOp>(op) ||
      !op->getResult(0).getType().isF32())
    return {};
  FloatMath forms(b);
  Value x = op->getOperand(0);
  return isa<math::ExpOp>(op)   ? forms.exp(x)
         : isa<math::ErfOp>(op) ? forms.erf(x)
                                : forms.tanh(x);
}
