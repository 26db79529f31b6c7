//===- LoadMetadata.cpp - Loading what a sparse or scaled product takes ---===//

#include "Tile/Steps/LoadMetadata.h"

#include "Analysis/Divisibility.h"
#include "Linalg/Views.h"
#include "Tile/Analysis/AccessWidth.h"
#include "Tile/Steps/Steps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace heddle;

std::optional<std::array<FactorWithMetadata, 2>>
heddle::matchProductWithMetadata(Operation *product) {
  auto match = [&](unsigned side) {
    return matchFactorWithMetadata(
        product->getOperand(side),
        [&](Value tile) -> std::pair<Value, int64_t> {
          auto load = tile.getDefiningOp<tile::LoadOp>();
          if (!load)
            return {tile.getDefiningOp<tile::ReadOp>() ? tile : Value(), -1};
          return {load.getMemref(), load.getDims()[1 - side]};
        });
  };
  std::optional<FactorWithMetadata> lhs = match(0), rhs = match(1);
  if (lhs && lhs->metadata == MmaMetadata::Positions)
    return std::array{
        *lhs, FactorWithMetadata{MmaMetadata::None,
                                 NarrowOperand(product->getOperand(1)).value}};
  if (lhs && rhs && rhs->metadata == MmaMetadata::Scales)
    return std::array{*lhs, *rhs};
  return std::nullopt;
}

/// Loads one for each `span` along K of what `load` has. For each element of
/// its view's first digit, `run` lie end to end.
static Value loadCompactly(RewriterBase &rewriter, tile::LoadOp load,
                           unsigned depthDim, int64_t span, int64_t run) {
  tile::UnfoldOp view = tile::getUnfoldOp(load);
  int64_t dim = load.getDims()[depthDim];
  ImplicitLocOpBuilder host(load.getLoc(), view);
  SmallVector<OpFoldResult> sizes = getAsOpFoldResult(view.getExtents()),
                            strides = getAsOpFoldResult(view.getStrides());
  sizes.erase(sizes.begin() + dim + 1);
  strides.erase(strides.begin() + dim + 1);
  if (run > 1) {
    sizes[dim] = getAsOpFoldResult(host.createOrFold<arith::MulIOp>(
        view.getExtents()[dim], arith::ConstantIndexOp::create(host, run)));
    strides[dim] = host.getIndexAttr(1);
  }
  Value stored = createStridedView(host, view.getSource(), view.getOffset(),
                                   sizes, strides);

  ImplicitLocOpBuilder b(load.getLoc(), rewriter);
  b.setInsertionPoint(load);
  auto shrink = [&](Value number) {
    return b.createOrFold<arith::DivSIOp>(
        number, arith::ConstantIndexOp::create(b, span));
  };
  SmallVector<Value> indices(load.getIndices());
  std::array<Value, 2> bounds = {load.getRowBound(), load.getColBound()};
  indices[dim] = shrink(indices[dim]);
  int64_t side = load.getType().getDimSize(depthDim),
          each = std::min(span, side);
  bounds[depthDim] = b.createOrFold<arith::DivSIOp>(
      bounds[depthDim], arith::ConstantIndexOp::create(b, each));
  VectorType type =
      VectorType::Builder(load.getType()).setDim(depthDim, side / each);
  auto compact = tile::LoadOp::create(b, type, stored, indices, bounds[0],
                                      bounds[1], load.getPredicate(),
                                      ValueRange(), load.getDims(), 1, 1);
  AccessWidth proven = proveAccessWidth(compact);
  compact.setMinorDim(proven.minorDim);
  compact.setWidth(proven.width);
  return compact;
}

Value heddle::loadStoredElements(RewriterBase &rewriter,
                                 const FactorWithMetadata &factor) {
  if (factor.metadata != MmaMetadata::Positions)
    return factor.elements;
  return loadCompactly(rewriter, factor.elements.getDefiningOp<tile::LoadOp>(),
                       1, /*span=*/2, /*run=*/2);
}

Value heddle::loadStoredMetadata(RewriterBase &rewriter,
                                 const FactorWithMetadata &factor,
                                 unsigned depthDim) {
  return loadCompactly(rewriter,
                       factor.metadataValues.getDefiningOp<tile::LoadOp>(),
                       depthDim, getSpan(factor.metadata), /*run=*/1);
}

/// How often `load` has each element along `axis`, if it can be loaded once.
static int64_t findRepeats(tile::LoadOp load, unsigned axis) {
  tile::UnfoldOp view = tile::getUnfoldOp(load);
  int64_t dim = load.getDims()[axis];
  if (!view || dim < 0 || view.getGuard() || view.getTable() ||
      view.getDigits()[dim] != 2 ||
      std::ssize(view.getExtents()) != view.getType().getRank() + 1 ||
      !isZeroInteger(view.getStrides()[dim + 1]))
    return 1;
  int64_t span = getConstantIntValue(view.getExtents()[dim + 1]).value_or(1),
          side = load.getType().getDimSize(axis), each = std::min(span, side);
  return llvm::isPowerOf2_64(each) && std::max(span, side) % each == 0 &&
                 isMultiple(load.getIndices()[dim], each) &&
                 isMultiple(cast<tile::GlobalAccess>(*load).getBound(axis),
                            each)
             ? span
             : 1;
}

PlannedRewrite heddle::planCompactLoads(tile::KernelOp kernel) {
  return [kernel](RewriterBase &rewriter) mutable {
    kernel.walk([&](tile::LoadOp load) {
      unsigned axis = findRepeats(load, 1) > 1;
      int64_t span = findRepeats(load, axis);
      if (span < 2)
        return;
      Value compact = loadCompactly(rewriter, load, axis, span, /*run=*/1);
      rewriter.setInsertionPoint(load);
      Value repeated = tile::RepeatOp::create(rewriter, load.getLoc(),
                                              load.getType(), compact, axis);
      notifySuccessor(rewriter, load, compact.getDefiningOp());
      rewriter.replaceAllUsesWith(load.getResult(), repeated);
      rewriter.eraseOp(load);
    });
    return SmallVector<Operation *>();
  };
}

Value heddle::orderPositions(ImplicitLocOpBuilder &b, Value word) {
  using namespace arith;
  auto each = [&](int64_t nibble) {
    return ConstantOp::create(
        b,
        b.getIntegerAttr(word.getType(),
                         APInt::getSplat(word.getType().getIntOrFloatBitWidth(),
                                         APInt(4, nibble))));
  };
  auto constant = [&](int64_t number) {
    return ConstantOp::create(b, b.getIntegerAttr(word.getType(), number));
  };
  // second + 3 - first has its bit of 4 set just where second is the larger.
  Value rest = AndIOp::create(b, XOrIOp::create(b, word, each(3)), each(3));
  Value second =
      AndIOp::create(b, ShRUIOp::create(b, word, constant(2)), each(3));
  Value ascends = AndIOp::create(
      b, ShRUIOp::create(b, AddIOp::create(b, second, rest), constant(2)),
      each(1));
  Value kept = MulIOp::create(b, ascends, constant(15));
  return XOrIOp::create(
      b, AndIOp::create(b, XOrIOp::create(b, word, each(4)), kept), each(4));
}

void heddle::expandDecompression(RewriterBase &rewriter, Operation *scope) {
  using namespace arith;
  scope->walk([&](tile::DecompressOp op) {
    if (isa<VectorType>(op.getType()))
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    auto constant = [&](int64_t number) {
      return ConstantIntOp::create(b, number, 32);
    };
    Value place = IndexCastOp::create(b, b.getI32Type(), op.getPlace());
    Value pair =
        ShRUIOp::create(b,
                        orderPositions(b, ExtUIOp::create(b, b.getI32Type(),
                                                          op.getPositions())),
                        AndIOp::create(b, place, constant(4)));
    auto isAt = [&](int64_t shift) {
      Value difference =
          XOrIOp::create(b, ShRUIOp::create(b, pair, constant(shift)), place);
      return CmpIOp::create(b, CmpIPredicate::eq,
                            AndIOp::create(b, difference, constant(3)),
                            constant(0));
    };
    Value other =
        SelectOp::create(b, isAt(2), op.getSecond(),
                         ConstantOp::create(b, b.getZeroAttr(op.getType())));
    rewriter.replaceOp(op, SelectOp::create(b, isAt(0), op.getFirst(), other));
  });
}
