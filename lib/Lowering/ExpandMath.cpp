//===- ExpandMath.cpp - Maths without a vendor's library ------------------===//

#include "Lowering/ExpandMath.h"

#include "Lowering/Activations.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <numbers>

using namespace mlir;
using namespace heddle;

namespace {
/// Upstream approximates in f32 only. These are good to a few units of an f64.
class DoubleMath : public ImplicitLocOpBuilder {
public:
  explicit DoubleMath(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value exp(Value x);
  Value tanh(Value x);
  Value erf(Value x);

private:
  Value get(double number) {
    return arith::ConstantOp::create(*this, getF64FloatAttr(number));
  }
  Value fma(Value a, Value b, Value c) {
    return math::FmaOp::create(*this, a, b, c);
  }
  Value mul(Value a, Value b) { return arith::MulFOp::create(*this, a, b); }
  /// Keeps a NaN.
  Value atMost(Value x, double limit) {
    return arith::MinimumFOp::create(*this, x, get(limit));
  }
  /// Splits e^x into 2^n (1 + m), and returns n and m.
  std::pair<Value, Value> reduce(Value x);
  Value scale(Value x, Value exponent);
};
} // namespace

std::pair<Value, Value> DoubleMath::reduce(Value x) {
  constexpr double kRestOfLn2 = 2.3190468138462996e-17;
  Value n = math::RoundEvenOp::create(*this, mul(x, get(std::numbers::log2e)));
  Value r = fma(n, get(-kRestOfLn2), fma(n, get(-std::numbers::ln2), x));
  // Taylor's series, for |r| below 0.35.
  Value sum = get(1);
  for (int term = 14; term > 1; --term)
    sum = fma(mul(r, get(1.0 / term)), sum, get(1));
  return {n, mul(r, sum)};
}

Value DoubleMath::scale(Value x, Value exponent) {
  Value whole = LLVM::FreezeOp::create(
      *this,
      arith::FPToSIOp::create(*this, getI32Type(), exponent).getResult());
  return LLVM::CallIntrinsicOp::create(*this, x.getType(),
                                       getStringAttr("llvm.ldexp"),
                                       ValueRange{x, whole})
      .getResult(0);
}

Value DoubleMath::exp(Value x) {
  auto [n, m] =
      reduce(arith::MaximumFOp::create(*this, atMost(x, 800), get(-800)));
  return scale(arith::AddFOp::create(*this, m, get(1)), n);
}

Value DoubleMath::tanh(Value x) {
  // With e = e^2|x| - 1, which keeps its precision near 0, it is e / (e + 2).
  auto [n, m] = reduce(mul(atMost(math::AbsFOp::create(*this, x), 20), get(2)));
  Value power = scale(get(1), n);
  Value e = fma(power, m, arith::SubFOp::create(*this, power, get(1)));
  return math::CopySignOp::create(
      *this,
      arith::DivFOp::create(*this, e, arith::AddFOp::create(*this, e, get(2))),
      x);
}

Value DoubleMath::erf(Value x) {
  // 2/sqrt(pi) e^-x^2 times the sum of x (2x^2)^n / (2n+1)!!, whose terms are
  // all positive. From 6 on, erf rounds to 1, and 100 terms reach that far.
  Value size = atMost(math::AbsFOp::create(*this, x), 6),
        square = mul(size, size);
  auto getCount = [&](int number) {
    return arith::ConstantIntOp::create(*this, number, 32);
  };
  auto series = scf::ForOp::create(
      *this, getCount(0), getCount(100), getCount(1), ValueRange{get(1)},
      [](OpBuilder &, Location, Value, ValueRange) {});
  setInsertionPointToStart(series.getBody());
  Value half = arith::SubFOp::create(
      *this, get(100.5),
      arith::SIToFPOp::create(*this, getF64Type(), series.getInductionVar()));
  scf::YieldOp::create(*this, fma(arith::DivFOp::create(*this, square, half),
                                  series.getRegionIterArg(0), get(1)));
  setInsertionPointAfter(series);
  Value factor = mul(mul(size, get(2 * std::numbers::inv_sqrtpi)),
                     exp(arith::NegFOp::create(*this, square)));
  return math::CopySignOp::create(
      *this, atMost(mul(factor, series.getResult(0)), 1), x);
}

static void expandDoubles(gpu::GPUModuleOp module) {
  module.walk([](Operation *op) {
    if (!isa<math::ExpOp, math::TanhOp, math::ErfOp>(op) ||
        !op->getResult(0).getType().isF64())
      return;
    DoubleMath b(op);
    Value x = op->getOperand(0);
    op->getResult(0).replaceAllUsesWith(isa<math::ExpOp>(op)    ? b.exp(x)
                                        : isa<math::TanhOp>(op) ? b.tanh(x)
                                                                : b.erf(x));
    op->erase();
  });
}

/// Expands the functions that epilogues commonly use into arithmetic, so that
/// they need no vendor's maths library.
static void approximateMath(gpu::GPUModuleOp module, bool takesAll) {
  auto isCommon = [&](StringRef name) {
    return (takesAll && name.starts_with("math.")) ||
           llvm::is_contained({"math.exp", "math.expm1", "math.tanh",
                               "math.erf", "math.log", "math.log1p",
                               "math.log2"},
                              name);
  };
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isCommon(op->getName().getStringRef()))
      ops.push_back(op);
  });
  if (ops.empty())
    return;
  RewritePatternSet patterns(module.getContext());
  populateMathF32ExpansionPatterns(patterns, isCommon);
  populateMathPolynomialApproximationPatterns(patterns, isCommon);
  if (takesAll)
    math::populateExpansionPatterns(patterns, {"sinh", "cosh", "tan", "asinh",
                                               "acosh", "atanh", "exp2",
                                               "rsqrt", "round", "fpowi"});
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

/// Upstream sends these to the vendor's library, though each is an instruction.
static void useNativeMath(gpu::GPUModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](Operation *op) {
    StringRef intrinsic =
        llvm::StringSwitch<StringRef>(op->getName().getStringRef())
            .Case("math.fma", "llvm.fma")
            .Case("math.absf", "llvm.fabs")
            .Case("math.sqrt", "llvm.sqrt")
            .Case("math.floor", "llvm.floor")
            .Case("math.trunc", "llvm.trunc")
            .Case("math.ceil", "llvm.ceil")
            .Case("math.roundeven", "llvm.roundeven")
            .Case("math.copysign", "llvm.copysign")
            .Case("arith.maxnumf", "llvm.maxnum")
            .Case("arith.minnumf", "llvm.minnum")
            .Default("");
    if (intrinsic.empty() ||
        !LLVM::isCompatibleFloatingPointType(op->getResult(0).getType()))
      return;
    rewriter.setInsertionPoint(op);
    // The conversions reject the dialect's own ops for these, but not a call.
    rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
        op, op->getResult(0).getType(), rewriter.getStringAttr(intrinsic),
        op->getOperands());
  });
}

/// An exp2 that may be approximate is one instruction.
static void useFastPowers(gpu::GPUModuleOp module, const Chip &chip) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](math::Exp2Op op) {
    if (!op.getType().isF32() ||
        !bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn))
      return;
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
        op, op.getType(),
        rewriter.getStringAttr(chip.vendor == Vendor::Amd
                                   ? "llvm.amdgcn.exp2"
                                   : "llvm.nvvm.ex2.approx.ftz"),
        op->getOperands());
  });
}

void heddle::expandMath(gpu::GPUModuleOp module, const Chip &chip) {
  expandActivations(module);
  useFastPowers(module, chip);
  if (chip.vendor == Vendor::Amd)
    expandDoubles(module);
  approximateMath(module, chip.vendor == Vendor::Amd);
  useNativeMath(module);
}
