//===- Softmax.cpp - Finding a softmax that is spelled out ----------------===//

#include "Linalg/Layers/Layers.h"

#include "Analysis/Contraction.h"
#include "Support/Softmax.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace heddle;
using linalg::GenericOp;

namespace {
/// A scalar in the body of some op, at the point of that op's loops which
/// `loops` gives for each of the points where the search began.
struct Scalar {
  Value value;
  AffineMap loops;

  /// The input that it is an element of; null if it is computed.
  OpOperand *getInput() const {
    auto argument = dyn_cast<BlockArgument>(value);
    auto op = dyn_cast_if_present<GenericOp>(
        argument ? argument.getOwner()->getParentOp() : nullptr);
    return op && argument.getArgNumber() < op.getNumDpsInputs()
               ? op.getMatchingOpOperand(argument)
               : nullptr;
  }

  /// Which element of that input.
  AffineMap getIndices() const {
    return cast<GenericOp>(getInput()->getOwner())
        .getMatchingIndexingMap(getInput())
        .compose(loops);
  }

  /// The same number, where it is computed.
  Scalar trace() const {
    OpOperand *input = getInput();
    GenericOp producer = input ? getElementwiseProducer(input->get()) : nullptr;
    if (!producer)
      return *this;
    return Scalar{producer.getBody()->getTerminator()->getOperand(
                      cast<OpResult>(input->get()).getResultNumber()),
                  getProducerLoops(*input).compose(loops)}
        .trace();
  }
};
} // namespace

/// An index into a dimension of size 1 is 0, however it is written.
static AffineMap dropUnitIndices(AffineMap map, Value tensor) {
  SmallVector<AffineExpr> indices(map.getResults());
  for (auto [index, size] :
       llvm::zip(indices, cast<ShapedType>(tensor.getType()).getShape()))
    index = size == 1 ? getAffineConstantExpr(0, map.getContext()) : index;
  return AffineMap::get(map.getNumDims(), 0, indices, map.getContext());
}

/// If `total` combines, by one of `Ops`, the terms along one loop: the term, in
/// the reduction's own loops.
template <typename... Ops>
static std::optional<Scalar> findTerm(Scalar total) {
  auto op = total.getInput()
                ? total.getInput()->get().getDefiningOp<GenericOp>()
                : nullptr;
  if (!op || op.getNumReductionLoops() != 1 || op.getNumDpsInits() != 1)
    return std::nullopt;
  Operation *combine =
      op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  Value out = op.getRegionOutputArgs().front();
  if (!isa_and_present<Ops...>(combine) ||
      !llvm::is_contained(combine->getOperands(), out) || !out.hasOneUse())
    return std::nullopt;
  return Scalar{
      combine->getOperand(combine->getOperand(0) == out),
      AffineMap::getMultiDimIdentityMap(op.getNumLoops(), op.getContext())};
}

/// The search's loop that `total` reduces over, if it is the total of the very
/// row that the search is in. `own` and `term` map the loops of the search and
/// of the reduction to one space.
static std::optional<unsigned> findAxis(Scalar total, AffineMap own,
                                        AffineMap term) {
  auto op = total.getInput()->get().getDefiningOp<GenericOp>();
  if (!own.isPermutation() || !term.isPermutation())
    return std::nullopt;
  AffineMap loops = inversePermutation(term).compose(own);
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  if (dropUnitIndices(op.getIndexingMapsArray().back().compose(loops),
                      op.getResult(0)) !=
      dropUnitIndices(total.getIndices(), op.getResult(0)))
    return std::nullopt;
  return loops.getDimPosition(reductions.front());
}

/// For exp(x - max x) / sum exp(x - max x): x, and the loop along its rows.
static std::optional<std::pair<Scalar, unsigned>>
matchSoftmax(arith::DivFOp divide, AffineMap loops) {
  Scalar weight = Scalar{divide.getLhs(), loops}.trace(),
         sum = Scalar{divide.getRhs(), loops}.trace();
  auto exp = weight.value.getDefiningOp<math::ExpOp>();
  std::optional<Scalar> summand = findTerm<arith::AddFOp>(sum);
  if (!exp || !summand || summand->trace().value != exp)
    return std::nullopt;
  Scalar shifted = Scalar{exp.getOperand(), weight.loops}.trace();
  auto subtract = shifted.value.getDefiningOp<arith::SubFOp>();
  if (!subtract)
    return std::nullopt;
  Scalar x{subtract.getLhs(), shifted.loops},
      most = Scalar{subtract.getRhs(), shifted.loops}.trace();
  // Any shift gives the same quotient, so where the maximum starts is no
  // matter.
  std::optional<Scalar> compared =
      findTerm<arith::MaximumFOp, arith::MaxNumFOp>(most);
  if (!x.getInput() || !compared || !compared->getInput() ||
      compared->getInput()->get() != x.getInput()->get())
    return std::nullopt;

  Value start =
      sum.getInput()->get().getDefiningOp<GenericOp>().getOutputs().front();
  if (auto fill = start.getDefiningOp<linalg::FillOp>())
    start = fill.value();
  std::optional<unsigned> axis =
      findAxis(sum, weight.loops, summand->trace().loops);
  if (!axis || !matchPattern(start, m_AnyZeroFloat()) ||
      axis != findAxis(most, x.getIndices(), compared->getIndices()))
    return std::nullopt;
  return std::pair(x, *axis);
}

bool heddle::raiseSoftmax(RewriterBase &rewriter, GenericOp op) {
  if (op.getNumReductionLoops() || !op.hasPureTensorSemantics())
    return false;
  for (auto divide : op.getBody()->getOps<arith::DivFOp>()) {
    auto match =
        matchSoftmax(divide, rewriter.getMultiDimIdentityMap(op.getNumLoops()));
    if (!match)
      continue;
    auto [x, axis] = *match;
    Value scores = x.getInput()->get();
    AffineMap indices = x.getIndices();
    rewriter.setInsertionPoint(op);
    Value empty = tensor::EmptyOp::create(
        rewriter, op.getLoc(),
        tensor::getMixedSizes(rewriter, op.getLoc(), scores), divide.getType());
    Value weights =
        linalg::SoftmaxOp::create(
            rewriter, op.getLoc(), scores.getType(), scores, empty,
            *indices.getResultPosition(rewriter.getAffineDimExpr(axis)))
            .getResult()
            .front();

    SmallVector<std::pair<Value, AffineMap>> inputs = {{weights, indices}};
    for (OpOperand *input : op.getDpsInputOperands())
      inputs.emplace_back(input->get(), op.getMatchingIndexingMap(input));
    GenericOp user = withInputs(rewriter, op, inputs);
    Value weight = user.getBody()->getArgument(0);
    rewriter.replaceOp(divide, weight);
    rewriter.mergeBlocks(op.getBody(), user.getBody(),
                         user.getBody()->getArguments().drop_front());
    rewriter.replaceOp(op, user);
    return true;
  }
  return false;
}

/// The one float that `scalar` is everywhere, if it is a constant.
static std::optional<APFloat> getConstant(Scalar scalar) {
  APFloat number(0.0);
  Value value = scalar.getInput() ? scalar.getInput()->get() : scalar.value;
  if (auto fill = value.getDefiningOp<linalg::FillOp>())
    value = fill.value();
  return matchPattern(value, m_ConstantFloat(&number)) ? std::optional(number)
                                                       : std::nullopt;
}

/// Whether `condition` is that all of the row of scores behind `weight` is
/// minus infinity.
static bool isRowHidden(Scalar condition, Scalar weight,
                        linalg::SoftmaxOp softmax) {
  std::optional<Scalar> term = findTerm<arith::AndIOp>(condition);
  if (!term)
    return false;
  Scalar test = term->trace();
  auto compare = test.value.getDefiningOp<arith::CmpFOp>();
  auto start = condition.getInput()
                   ->get()
                   .getDefiningOp<GenericOp>()
                   .getOutputs()
                   .front()
                   .getDefiningOp<linalg::FillOp>();
  if (!compare || compare.getPredicate() != arith::CmpFPredicate::OEQ ||
      !matchPattern(compare.getRhs(), m_NegInfFloat()) || !start ||
      !matchPattern(start.value(), m_One()))
    return false;
  Scalar score{NarrowOperand(compare.getLhs()).value, test.loops};
  if (!score.getInput() || score.getInput()->get() != softmax.getInput())
    return false;
  std::optional<unsigned> axis =
      findAxis(condition, weight.getIndices(), score.getIndices());
  return axis &&
         *axis == weight.getIndices().getDimPosition(softmax.getDimension());
}

bool heddle::absorbRowGuard(RewriterBase &rewriter, GenericOp op) {
  AffineMap loops = rewriter.getMultiDimIdentityMap(op.getNumLoops());
  for (auto select : op.getBody()->getOps<arith::SelectOp>()) {
    Scalar weight{select.getFalseValue(), loops};
    auto softmax =
        weight.getInput()
            ? weight.getInput()->get().getDefiningOp<linalg::SoftmaxOp>()
            : nullptr;
    std::optional<APFloat> other =
        getConstant(Scalar{select.getTrueValue(), loops}.trace());
    if (!softmax || !softmax->hasOneUse() || !weight.value.hasOneUse() ||
        !other || !other->isPosZero() ||
        !isRowHidden(Scalar{select.getCondition(), loops}.trace(), weight,
                     softmax))
      continue;
    softmax->setAttr(kZeroRowsAttr, rewriter.getUnitAttr());
    rewriter.replaceOp(select, weight.value);
    return true;
  }
  return false;
}
