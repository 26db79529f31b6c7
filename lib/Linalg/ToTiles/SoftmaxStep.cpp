//===- SoftmaxStep.cpp - A softmax's weights, a tile at a time ------------===//
//
// e^(scale * s - most) is 2^(c * s - rowMax), for c = scale * log2(e). That is
// one multiply-add for each score, in place of three operations.
//
// The row maximum is c times the largest score, rounded. Any shift gives the
// same softmax, so its error matters only if it takes weights out of range.
// Where it could exceed 1/2, the row takes a power of two for c, which is
// exact. Scores so large have lost their differences to rounding anyway.
//
//===----------------------------------------------------------------------===//

#include "Linalg/ToTiles/SoftmaxStep.h"

#include "Analysis/Contraction.h"
#include "Linalg/ToTiles/Combine.h"
#include "Linalg/ToTiles/VectorizeBody.h"
#include "Support/Evaluate.h"
#include "Tile/IR/TileOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cfloat>
#include <numbers>

using namespace mlir;
using namespace heddle;

static bool hides(Value value) { return findNumber(value) == -INFINITY; }

/// Whether each element is 0 or minus infinity, which no scale changes.
static bool isMask(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::ExtFOp, arith::TruncFOp>(op))
    return isMask(op->getOperand(0));
  if (auto select = dyn_cast_if_present<arith::SelectOp>(op))
    return isMask(select.getTrueValue()) && isMask(select.getFalseValue());
  return hides(value) || findNumber(value) == 0.0;
}

namespace {
/// Scores that are `source` times `scale`, and then masked.
struct ScaledScores {
  Value source;
  double scale = 1;
  /// No finite element of `source` is larger.
  double limit = FLT_MAX;
  /// The uses by which the masks take the scores, the last mask first.
  SmallVector<OpOperand *> masked;
};
} // namespace

/// The operand of `op` that has the scores, if `op` only masks those.
static OpOperand *findMasked(Operation *op) {
  bool selects = isa<arith::SelectOp>(op);
  if (!selects && !isa<arith::AddFOp>(op))
    return nullptr;
  MutableArrayRef<OpOperand> pair = op->getOpOperands().take_back(2);
  for (unsigned side : {0, 1})
    if (selects ? hides(pair[side].get()) : isMask(pair[side].get()))
      return &pair[1 - side];
  return nullptr;
}

/// The operand of `op` that it multiplies by a constant, and that constant.
static std::pair<Value, double> findScaled(Operation *op) {
  if (!isa<arith::MulFOp, arith::DivFOp>(op))
    return {};
  bool divides = isa<arith::DivFOp>(op);
  if (std::optional<double> number = findNumber(op->getOperand(1)))
    return {op->getOperand(0), divides ? 1 / *number : *number};
  std::optional<double> number = findNumber(op->getOperand(0));
  return {number && !divides ? op->getOperand(1) : Value(), number.value_or(0)};
}

/// A bias may be large enough for the payload's own rounding to shape the
/// result, so only a bare product, or scores of f16, are taken apart.
static std::optional<ScaledScores> findScaledScores(Value scores) {
  constexpr double kLargestHalf = 65504;
  auto isHalf = [](Value tile) {
    return NarrowOperand(tile).getType().isF16();
  };
  ScaledScores found{scores};
  while (Operation *op = found.source.getDefiningOp()) {
    if (isHalf(found.source)) {
      found.limit = kLargestHalf;
      return found;
    }
    if (auto product = dyn_cast<vector::ContractionOp>(op)) {
      if (isHalf(product.getLhs()) && isHalf(product.getRhs()))
        found.limit = kLargestHalf * kLargestHalf *
                      static_cast<double>(tile::getShape(product.getLhs()).col);
      return findNumber(product.getAcc()) == 0.0 ? std::optional(found)
                                                 : std::nullopt;
    }
    if (OpOperand *use = findMasked(op)) {
      found.masked.push_back(use);
      found.source = use->get();
    } else if (auto [scaled, factor] = findScaled(op); scaled && factor > 0) {
      found.scale *= factor;
      found.source = scaled;
    } else {
      break;
    }
  }
  return std::nullopt;
}

static Value getSplatLike(ImplicitLocOpBuilder &b, Value tile, double number) {
  return asTile(b,
                arith::ConstantOp::create(
                    b, b.getFloatAttr(getElementTypeOrSelf(tile), number)),
                tile::getShape(tile));
}

static Value spreadOver(ImplicitLocOpBuilder &b, Value column, Value tile) {
  return b.createOrFold<vector::BroadcastOp>(tile.getType(), column);
}

template <typename Op>
static Value reduceRows(ImplicitLocOpBuilder &b, Value source) {
  return createReduce(b, source, 1, tile::getShape(source).col,
                      [](ImplicitLocOpBuilder &in, ValueRange x, ValueRange y) {
                        return SmallVector<Value>{Op::create(in, x[0], y[0])};
                      })
      .front();
}

static Value raiseTwo(ImplicitLocOpBuilder &b, Value power) {
  return math::Exp2Op::create(b, power, arith::FastMathFlags::afn);
}

static SoftmaxStep advanceScaled(ImplicitLocOpBuilder &b,
                                 const ScaledScores &scaled, double factor,
                                 double exactFactor, Value rowMax,
                                 int headroom) {
  Value scores = scaled.source;
  for (OpOperand *use : llvm::reverse(scaled.masked)) {
    Operation *mask = b.clone(*use->getOwner());
    mask->setOperand(use->getOperandNumber(), scores);
    // So that adding a mask of zeros is nothing at all.
    if (auto add = dyn_cast<arith::AddFOp>(mask))
      add.setFastmath(add.getFastmath() | arith::FastMathFlags::nsz);
    scores = mask->getResult(0);
  }
  Value most = reduceRows<arith::MaxNumFOp>(b, scores);
  Value factors = getSplatLike(b, most, factor);
  if (double large = (1 << FLT_MANT_DIG) / factor; scaled.limit >= large)
    factors = arith::SelectOp::create(
        b,
        arith::CmpFOp::create(b, arith::CmpFPredicate::OLT,
                              math::AbsFOp::create(b, most),
                              getSplatLike(b, most, large)),
        factors, getSplatLike(b, most, exactFactor));
  Value own = headroom ? Value(math::FmaOp::create(
                             b, most, factors, getSplatLike(b, most, headroom)))
                       : arith::MulFOp::create(b, most, factors);
  Value next = arith::MaxNumFOp::create(b, rowMax, own);
  Value power = math::FmaOp::create(
      b, scores, spreadOver(b, factors, scores),
      spreadOver(b, arith::NegFOp::create(b, next), scores));
  return {next, raiseTwo(b, power),
          raiseTwo(b, arith::SubFOp::create(b, rowMax, next))};
}

static SoftmaxStep advanceWeights(ImplicitLocOpBuilder &b, Value scores,
                                  Value rowMax, int headroom) {
  bool isSingle = getElementTypeOrSelf(scores).isF32();
  if (std::optional<ScaledScores> scaled =
          isSingle ? findScaledScores(scores) : std::nullopt) {
    double factor = scaled->scale * std::numbers::log2e,
           exactFactor = std::exp2(std::ceil(std::log2(factor)));
    if (factor >= FLT_EPSILON && exactFactor * scaled->limit <= FLT_MAX)
      return advanceScaled(b, *scaled, factor, exactFactor, rowMax, headroom);
  }

  Value next = arith::MaxNumFOp::create(
      b, rowMax, reduceRows<arith::MaxNumFOp>(b, scores));
  auto exponentiate = [&](Value tile) -> Value {
    Value power = arith::SubFOp::create(b, tile, spreadOver(b, next, tile));
    if (!isSingle)
      return math::ExpOp::create(b, power);
    return raiseTwo(
        b, arith::MulFOp::create(b, power,
                                 getSplatLike(b, tile, std::numbers::log2e)));
  };
  Value weights = exponentiate(scores);
  if (headroom)
    weights = arith::MulFOp::create(
        b, weights, getSplatLike(b, weights, std::exp2(-headroom)));
  return {next, weights, exponentiate(rowMax)};
}

SoftmaxStep heddle::advanceSoftmax(ImplicitLocOpBuilder &b, Value scores,
                                   Value exists, Value rowMax, Value rowSum,
                                   int headroom) {
  if (exists)
    scores = arith::SelectOp::create(b, exists, scores,
                                     getSplatLike(b, scores, -INFINITY));
  SoftmaxStep step = advanceWeights(b, scores, rowMax, headroom);
  step.rowSum = math::FmaOp::create(b, rowSum, step.rescale,
                                    reduceRows<arith::AddFOp>(b, step.weights));
  return step;
}
