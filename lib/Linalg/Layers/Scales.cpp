//===- Scales.cpp - Scaling sums instead of factors -----------------------===//
//
// sum (a * s) * (b * t) is s * t * sum a * b if neither scale varies along K.
// The product then has operands that a matrix instruction takes as they are. It
// is done only where the scaling is in the accumulator's own type, so that it
// changes the rounding no more than another order of the sum does; and only
// where no sum of the unscaled products could leave that type's range.
//
// Products of bf16 have all of f32's range. For attention's scores, a
// constant's power of two stays with a factor, and only the rest moves. That is
// exact but for subnormal factors, whose part in a score the exponential cannot
// tell.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Contraction.h"
#include "Linalg/Layers/Layers.h"
#include "Support/Evaluate.h"
#include "Support/Rewrite.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace heddle;
using linalg::GenericOp;

bool heddle::isScale(GenericOp op, Value value) {
  if (value.getParentBlock() != op.getBody())
    return true;
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return !value.getDefiningOp<linalg::IndexOp>() &&
           llvm::all_of(value.getDefiningOp()->getOperands(),
                        [&](Value operand) { return isScale(op, operand); });
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  AffineMap map = op.getMatchingIndexingMap(op.getMatchingOpOperand(argument));
  return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
         llvm::none_of(reductions, [&](unsigned loop) {
           return map.isFunctionOfDim(loop);
         });
}

Value heddle::cloneScale(OpBuilder &builder, Value value, IRMapping &mapping,
                         Block *source) {
  if (value.getParentBlock() == source && !mapping.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      cloneScale(builder, operand, mapping, source);
    builder.clone(*value.getDefiningOp(), mapping);
  }
  return mapping.lookupOrDefault(value);
}

/// Whether any sum of products of two such numbers is normal in `sums`.
static bool hasRoom(Value factor, Type sums) {
  constexpr int kSummands = 40;
  NarrowOperand narrow(factor, /*takesConversion=*/true);
  while (isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(
      narrow.value.getDefiningOp()))
    narrow.value = narrow.value.getDefiningOp()->getOperand(0);
  auto real = dyn_cast<FloatType>(narrow.getType());
  int exponent =
      real ? APFloat::semanticsMaxExponent(real.getFloatSemantics()) +
                 static_cast<int>(real.getFPMantissaWidth())
           : static_cast<int>(narrow.getType().getIntOrFloatBitWidth());
  return 2 * exponent + kSummands <=
         APFloat::semanticsMaxExponent(
             cast<FloatType>(sums).getFloatSemantics());
}

/// The product of `scales`, if they are constants of moderate size.
static std::optional<double> findModerate(ArrayRef<Value> scales) {
  constexpr int kMaxExponent = 16;
  double product = 1;
  for (Value scale : scales) {
    product *= findNumber(scale).value_or(0);
    if (!std::isnormal(product) || std::abs(std::ilogb(product)) > kMaxExponent)
      return std::nullopt;
  }
  return product;
}

/// Whether only elementwise ops come between `op` and a softmax.
static bool makesScores(Operation *op) {
  while (op->hasOneUse()) {
    op = *op->user_begin();
    if (!op->getNumResults() || !getElementwiseProducer(op->getResult(0)))
      return isa<linalg::SoftmaxOp>(op);
  }
  return false;
}

static bool isShrunkBf16(GenericOp op, Value factor, ArrayRef<Value> scales) {
  return NarrowOperand(factor).getType().isBF16() &&
         scales.front().getType().isF32() &&
         std::abs(findModerate(scales).value_or(2)) < 2 && makesScores(op);
}

bool heddle::canHoistScale(GenericOp op, Value factor, Value scale) {
  return hasRoom(factor, scale.getType()) || isShrunkBf16(op, factor, scale);
}

/// Two scales that pull apart are multiplied first, and two that pull together
/// one at a time. So no step leaves the range unless the result does.
static Value applyScales(ImplicitLocOpBuilder &b, Value sum,
                         ArrayRef<Value> scales, bool areModerate) {
  Value inTurn = sum;
  for (Value scale : scales)
    inTurn = arith::MulFOp::create(b, inTurn, scale);
  if (areModerate || scales.size() == 1)
    return inTurn;
  Value both = arith::MulFOp::create(b, scales[0], scales[1]);
  Value isNormal = math::IsNormalOp::create(b, both);
  return arith::SelectOp::create(b, isNormal,
                                 arith::MulFOp::create(b, sum, both), inTurn);
}

SmallVector<Value> heddle::addScaleInputs(GenericOp op, AffineMap toLoops,
                                          SmallVectorImpl<Value> &inputs,
                                          SmallVectorImpl<AffineMap> &maps) {
  SmallVector<Value> arguments;
  for (BlockArgument argument : op.getRegionInputArgs()) {
    if (!isScale(op, argument))
      continue;
    OpOperand *input = op.getMatchingOpOperand(argument);
    inputs.push_back(input->get());
    maps.push_back(op.getMatchingIndexingMap(input).compose(toLoops));
    arguments.push_back(argument);
  }
  return arguments;
}

bool heddle::hoistScales(RewriterBase &rewriter, GenericOp op) {
  std::optional<Contraction> contraction =
      llvm::expectedToOptional(matchContraction(op, LoopForm::Linear));
  if (!contraction || !op.hasPureTensorSemantics())
    return false;
  SmallVector<Value> scales;
  SmallVector<std::pair<Value, Value>> unscaled;
  for (const Factor &factor : contraction->factors) {
    Value rest = factor.value;
    while (auto multiply = rest.getDefiningOp<arith::MulFOp>()) {
      bool isLeft = isScale(op, multiply.getLhs());
      if (isLeft == isScale(op, multiply.getRhs()))
        break;
      scales.push_back(multiply->getOperand(!isLeft));
      rest = multiply->getOperand(isLeft);
    }
    unscaled.emplace_back(factor.value, rest);
  }
  AffineMap out = op.getIndexingMapsArray().back();
  if (scales.empty() || !out.isProjectedPermutation())
    return false;

  Value init = op.getOutputs().front();
  Type type = getElementTypeOrSelf(init);
  auto rests = llvm::make_second_range(unscaled);
  std::optional<double> number = findModerate(scales);
  ImplicitLocOpBuilder b(op.getLoc(), op.getBody()->getTerminator());
  if (llvm::all_of(
          rests, [&](Value rest) { return isShrunkBf16(op, rest, scales); })) {
    auto get = [&](double value) -> Value {
      return arith::ConstantOp::create(b, b.getFloatAttr(type, value));
    };
    // Of two scaled factors the lhs, which attention holds in registers.
    Value &kept = unscaled[unscaled[0].first == unscaled[0].second].second;
    b.setInsertionPointAfterValue(kept);
    double power = std::exp2(std::ilogb(number.value_or(1)));
    scales = {get(number.value_or(1) / power)};
    if (power != 1)
      kept = arith::ExtFOp::create(
          b, type,
          arith::TruncFOp::create(b, b.getBF16Type(),
                                  arith::MulFOp::create(b, kept, get(power)))
              .getResult());
  } else if ((!number && scales.size() > 2) ||
             !llvm::all_of(rests,
                           [&](Value rest) { return hasRoom(rest, type); })) {
    return false;
  }

  // result = init + sums * scales
  b.setInsertionPoint(op);
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(b, b.getLoc(), init);
  Value empty = tensor::EmptyOp::create(b, sizes, type);
  op.getOutputsMutable().assign(
      linalg::FillOp::create(
          b, Value(arith::ConstantOp::create(b, b.getZeroAttr(type))), empty)
          .getResult(0));

  AffineMap same = b.getMultiDimIdentityMap(out.getNumResults()),
            toLoops = inverseAndBroadcastProjectedPermutation(out);
  SmallVector<Value> inputs = {op.getResult(0), init};
  SmallVector<AffineMap> maps = {same, same};
  SmallVector<Value> arguments = addScaleInputs(op, toLoops, inputs, maps);
  maps.push_back(same);
  b.setInsertionPointAfter(op);
  auto scaled = GenericOp::create(
      b, init.getType(), inputs, empty, maps,
      SmallVector(same.getNumDims(), utils::IteratorType::parallel),
      [&](OpBuilder &builder, Location loc, ValueRange scalars) {
        IRMapping mapping;
        mapping.map(arguments, scalars.drop_front(2));
        ImplicitLocOpBuilder inside(loc, builder);
        auto own = llvm::map_to_vector(scales, [&](Value scale) {
          return cloneScale(inside, scale, mapping, op.getBody());
        });
        Value sum = applyScales(inside, scalars[0], own, number.has_value());
        linalg::YieldOp::create(
            builder, loc,
            Value(arith::AddFOp::create(builder, loc, scalars[1], sum)));
      });
  rewriter.replaceAllUsesExcept(op.getResult(0), scaled.getResult(0), scaled);
  Operation *add = op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  Operation *product =
      add->getOperand(add->getOperand(0) == op.getRegionOutputArgs().front())
          .getDefiningOp();
  for (auto [factor, rest] : unscaled)
    product->replaceUsesOfWith(factor, rest);
  eraseDeadOps(rewriter, op);
  return true;
}
