//===- ZeroPoints.cpp - Correcting sums instead of factors ----------------===//
//
// sum (a - p) * (b - q) is sum a * b - p * sum b - q * sum a + K * p * q, if
// neither zero point varies along K. That is exact in integers that wrap, and
// leaves a product of bytes, which a matrix instruction takes as they are.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Contraction.h"
#include "Linalg/Layers/Layers.h"
#include "Support/Rewrite.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace heddle;
using linalg::GenericOp;

namespace {
/// A factor that is an extended byte, less its zero point.
struct Shifted {
  Value factor, extended;
  OpOperand *input;
  /// Null if it has none.
  Value zeroPoint;
};
} // namespace

static std::optional<Shifted> matchShifted(GenericOp op, Value factor) {
  Shifted found{factor, factor};
  if (auto shift = factor.getDefiningOp<arith::SubIOp>();
      shift && isScale(op, shift.getRhs()))
    found = {factor, shift.getLhs(), nullptr, shift.getRhs()};
  auto byte = dyn_cast<BlockArgument>(NarrowOperand(found.extended).value);
  if (!byte || byte.getOwner() != op.getBody() ||
      !byte.getType().isInteger(8) || byte == found.extended)
    return std::nullopt;
  found.input = op.getMatchingOpOperand(byte);
  return op.getMatchingIndexingMap(found.input).isProjectedPermutation()
             ? std::optional(found)
             : std::nullopt;
}

static Value createZeros(ImplicitLocOpBuilder &b, ArrayRef<OpFoldResult> sizes,
                         Type type) {
  return linalg::FillOp::create(
             b, Value(arith::ConstantOp::create(b, b.getZeroAttr(type))),
             Value(tensor::EmptyOp::create(b, sizes, type)))
      .getResult(0);
}

/// Sums one factor's bytes along K. Returns that, and its map from the loops of
/// `op`.
static std::pair<Value, AffineMap>
sumBytes(ImplicitLocOpBuilder &b, GenericOp op, const Shifted &factor) {
  AffineMap map = op.getMatchingIndexingMap(factor.input),
            all = b.getMultiDimIdentityMap(map.getNumResults());
  SmallVector<utils::IteratorType> iterators;
  SmallVector<OpFoldResult> sizes;
  SmallVector<int64_t> summed;
  for (unsigned dim : llvm::seq(map.getNumResults())) {
    if (iterators.emplace_back(
            op.getIteratorTypesArray()[map.getDimPosition(dim)]) ==
        utils::IteratorType::reduction)
      summed.push_back(dim);
    else
      sizes.push_back(
          tensor::getMixedSize(b, b.getLoc(), factor.input->get(), dim));
  }
  Value zeros = createZeros(b, sizes, factor.extended.getType());
  auto sum = GenericOp::create(
      b, zeros.getType(), factor.input->get(), zeros,
      ArrayRef{all, all.dropResults(summed)}, iterators,
      [&](OpBuilder &in, Location loc, ValueRange scalars) {
        IRMapping mapping;
        mapping.map(op.getMatchingBlockArgument(factor.input), scalars[0]);
        linalg::YieldOp::create(
            in, loc,
            Value(arith::AddIOp::create(
                in, loc, scalars[1],
                cloneScale(in, factor.extended, mapping, op.getBody()))));
      });
  return {sum.getResult(0), map.dropResults(summed)};
}

bool heddle::hoistZeroPoints(RewriterBase &rewriter, GenericOp op) {
  std::optional<Contraction> contraction =
      llvm::expectedToOptional(matchContraction(op, LoopForm::Linear));
  AffineMap out = op.getIndexingMapsArray().back();
  if (!contraction || !op.hasPureTensorSemantics() ||
      !out.isProjectedPermutation() ||
      !getElementTypeOrSelf(op.getResult(0)).isInteger(32))
    return false;
  std::optional<Shifted> lhs = matchShifted(op, contraction->factors[0].value),
                         rhs = matchShifted(op, contraction->factors[1].value);
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  if (!lhs || !rhs || (!lhs->zeroPoint && !rhs->zeroPoint) ||
      llvm::any_of(reductions, [&](unsigned loop) {
        return !op.getMatchingIndexingMap(lhs->input).isFunctionOfDim(loop) ||
               !op.getMatchingIndexingMap(rhs->input).isFunctionOfDim(loop);
      }))
    return false;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Type type = b.getI32Type();
  Value depth = arith::ConstantIndexOp::create(b, 1);
  AffineMap lhsMap = op.getMatchingIndexingMap(lhs->input);
  for (unsigned loop : reductions)
    depth = b.createOrFold<arith::MulIOp>(
        depth, b.createOrFold<tensor::DimOp>(
                   lhs->input->get(),
                   *lhsMap.getResultPosition(b.getAffineDimExpr(loop))));
  depth = b.createOrFold<arith::IndexCastOp>(type, depth);
  AffineMap same = b.getMultiDimIdentityMap(out.getNumResults()),
            toLoops = inverseAndBroadcastProjectedPermutation(out);
  SmallVector<Value> inputs = {op.getResult(0)};
  SmallVector<AffineMap> maps = {same};
  // Each zero point multiplies the other factor's sum.
  SmallVector<Value> points;
  for (auto [own, other] : {std::pair(*lhs, *rhs), {*rhs, *lhs}}) {
    if (!own.zeroPoint)
      continue;
    auto [sum, map] = sumBytes(b, op, other);
    inputs.push_back(sum);
    maps.push_back(map.compose(toLoops));
    points.push_back(own.zeroPoint);
  }
  SmallVector<Value> arguments = addScaleInputs(op, toLoops, inputs, maps);
  maps.push_back(same);
  Value empty = tensor::EmptyOp::create(
      b, tensor::getMixedSizes(b, b.getLoc(), op.getOutputs().front()), type);
  b.setInsertionPointAfter(op);
  auto corrected = GenericOp::create(
      b, op.getResult(0).getType(), inputs, empty, maps,
      SmallVector(same.getNumDims(), utils::IteratorType::parallel),
      [&](OpBuilder &builder, Location loc, ValueRange scalars) {
        IRMapping mapping;
        mapping.map(arguments, scalars.drop_front(1 + points.size()));
        ImplicitLocOpBuilder in(loc, builder);
        Value total = scalars[0], both = depth;
        for (auto [point, sum] : llvm::zip(points, scalars.drop_front())) {
          Value own = cloneScale(in, point, mapping, op.getBody());
          total = arith::SubIOp::create(in, total,
                                        arith::MulIOp::create(in, own, sum));
          both = arith::MulIOp::create(in, both, own);
        }
        linalg::YieldOp::create(in, points.size() == 2
                                        ? arith::AddIOp::create(in, total, both)
                                        : total);
      });
  rewriter.replaceAllUsesExcept(op.getResult(0), corrected.getResult(0),
                                corrected);
  for (const Shifted &factor : {*lhs, *rhs})
    if (factor.zeroPoint)
      rewriter.replaceAllUsesWith(factor.factor, factor.extended);
  eraseDeadOps(rewriter, op);
  return true;
}
