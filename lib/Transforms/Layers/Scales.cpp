//===- Scales.cpp - Scaling sums instead of factors -----------------------===//
//
// sum (a * s) * (b * t) is s * t * sum a * b if neither scale varies along K.
// The product then has operands that a matrix instruction takes as they are. It
// is done only where the scaling is in the accumulator's own type, so that it
// changes the rounding no more than another order of the sum does.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Contraction.h"
#include "Transforms/Layers/Layers.h"
#include "Transforms/Rewrite.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace heddle;
using linalg::GenericOp;

/// Whether `value` of the body is the same all along K.
static bool isScale(GenericOp op, Value value) {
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

/// Computes anew a `value` of the body `source`, whose arguments are mapped.
static Value cloneScale(OpBuilder &builder, Value value, IRMapping &mapping,
                        Block *source) {
  if (value.getParentBlock() == source && !mapping.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      cloneScale(builder, operand, mapping, source);
    builder.clone(*value.getDefiningOp(), mapping);
  }
  return mapping.lookupOrDefault(value);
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

  // result = init + sums * scales
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value init = op.getOutputs().front();
  Type type = getElementTypeOrSelf(init);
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
  auto arguments =
      llvm::filter_to_vector(op.getRegionInputArgs(), [&](Value argument) {
        return isScale(op, argument);
      });
  for (BlockArgument argument : arguments) {
    inputs.push_back(op.getMatchingOpOperand(argument)->get());
    maps.push_back(op.getMatchingIndexingMap(op.getMatchingOpOperand(argument))
                       .compose(toLoops));
  }
  maps.push_back(same);
  b.setInsertionPointAfter(op);
  auto scaled = GenericOp::create(
      b, init.getType(), inputs, empty, maps,
      SmallVector(same.getNumDims(), utils::IteratorType::parallel),
      [&](OpBuilder &builder, Location loc, ValueRange scalars) {
        IRMapping mapping;
        mapping.map(arguments, scalars.drop_front(2));
        Value sum = scalars[0];
        for (Value scale : scales)
          sum = arith::MulFOp::create(
              builder, loc, sum,
              cloneScale(builder, scale, mapping, op.getBody()));
        linalg::YieldOp::create(
            builder, loc,
            Value(arith::AddFOp::create(builder, loc, scalars[1], sum)));
      });
  rewriter.replaceAllUsesExcept(op.getResult(0), scaled.getResult(0), scaled);
  for (auto [factor, rest] : unscaled)
    rewriter.replaceAllUsesWith(factor, rest);
  eraseDeadOps(rewriter, op);
  return true;
}
