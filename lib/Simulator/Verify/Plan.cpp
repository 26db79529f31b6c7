//===- Plan.cpp - The trials that follow the first ------------------------===//

#include "Simulator/Verify/Plan.h"

#include "Simulator/Verify/Compare.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace heddle::sim;

/// Whether an op of these kinds has a constant operand whose size is in a
/// range.
template <typename... Ops>
static bool hasConstant(const Dataflow &flow, double least, double most) {
  return llvm::any_of(flow.getOps(), [&](Operation *op) {
    return isa<Ops...>(op) &&
           llvm::any_of(op->getOperands(), [&](Value operand) {
             APFloat constant(0.0);
             if (!matchPattern(flow.getOrigin(operand),
                               m_ConstantFloat(&constant)))
               return false;
             double size = std::abs(constant.convertToDouble());
             return size > least && size < most;
           });
  });
}

static bool hasBound(const Dataflow &flow, double least, double most) {
  return hasConstant<arith::CmpFOp, arith::MaximumFOp, arith::MinimumFOp,
                     arith::MaxNumFOp, arith::MinNumFOp, math::ClampFOp>(
      flow, least, most);
}

SmallVector<Choices, 0> heddle::sim::planTrials(const Arithmetic &arithmetic,
                                                const DataStyle &usual,
                                                const Run &run,
                                                ArrayRef<Needs> needs,
                                                ArrayRef<Shape> shapes) {
  const Dataflow &flow = arithmetic.flow;
  SmallVector<Choices, 0> trials;
  auto vary = [&](auto change) {
    DataStyle style = usual;
    change(style);
    return style;
  };
  auto stress = [&](double factor, bool hasZeros = false) {
    return vary([&](DataStyle &style) {
      style.stress = factor;
      style.hasZeros = hasZeros;
    });
  };

  // A few elements may agree by chance. So may many choices among sums, of
  // which few are close.
  if (llvm::any_of(run.outputs, [&](const Output &output) {
        bool chooses =
            !output.values.getPrecision() && arithmetic.reductions > 1;
        return output.isWritten && output.values.size() < (chooses ? 512 : 32);
      }))
    trials.append(5, {usual});
  // A few indices, such as a position in a cache, leave most places untried.
  if (llvm::any_of(llvm::zip(needs, shapes), [](auto pair) {
        auto [need, shape] = pair;
        return (need.limit || need.preferredLimit) &&
               llvm::product_of(shape) < 8;
      }))
    trials.push_back(
        {vary([](DataStyle &style) { style.takesLastIndex = true; })});
  if (llvm::any_of(needs, [](const Needs &need) {
        return !need.limit && !need.isPositive && need.preferredLimit > 2;
      }))
    trials.push_back(
        {vary([](DataStyle &style) { style.hasNegatives = true; })});
  if (arithmetic.hasExactChoices)
    trials.push_back({vary([](DataStyle &style) { style.bits = 2; })});
  // A maximum of many is seldom negative.
  if (arithmetic.reductions == 1 &&
      llvm::any_of(flow.getOps(), [](Operation *op) {
        auto parent = dyn_cast<linalg::LinalgOp>(op->getParentOp());
        return parent && parent.getNumReductionLoops() &&
               isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
                   arith::MinNumFOp>(op);
      }))
    trials.push_back({vary([](DataStyle &style) { style.isUneven = true; })});
  // Values that grow from layer to layer drown the last biases in rounding, and
  // leave a softmax between two products only one key.
  bool growsLarge = arithmetic.reductions > 1 &&
                    arithmetic.narrowestBits < Arithmetic::kF32Bits &&
                    llvm::any_of(
                        run.outputs,
                        [](const Output &output) {
                          return output.isWritten &&
                                 output.values.getPrecision() &&
                                 getRootMeanSquare(output.values) > 16;
                        });
  if (growsLarge ||
      (arithmetic.reductions > 3 &&
       llvm::any_of(flow.getOps(),
                    llvm::IsaPred<linalg::SoftmaxOp, math::ExpOp>)))
    trials.push_back({vary([](DataStyle &style) { style.scale /= 4; })});
  if (!arithmetic.depth && !shapes.empty())
    trials.push_back(
        {{.kind = DataStyle::Kind::Wide, .indexDivisor = usual.indexDivisor}});

  if (hasBound(flow, 1, 1e4) ||
      llvm::any_of(flow.getOps(),
                   llvm::IsaPred<linalg::SoftmaxOp, math::ExpOp, math::Exp2Op,
                                 math::TanhOp, math::SinOp, math::CosOp>))
    trials.push_back({stress(256), stress(16), stress(4)});
  if (constexpr double kTiny = 0.02;
      hasBound(flow, 0, kTiny) || hasConstant<arith::AddFOp>(flow, 0, kTiny))
    trials.push_back({stress(1.0 / 256, true), stress(1.0 / 256)});
  return trials;
}
