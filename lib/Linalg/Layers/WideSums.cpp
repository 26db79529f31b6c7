//===- WideSums.cpp - Sums of 16-bit floats, in f32 -----------------------===//
//
// PyTorch sums in f32, but its exports of `sum` and `mean` say the input's
// type. Added one by one in bf16, ones stop at 256. Linalg leaves a reduction's
// order open, so the more exact sum is as right as that one.
//
//===----------------------------------------------------------------------===//

#include "Linalg/Layers/WideSums.h"

#include "Analysis/Contraction.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::linalg;

/// What each iteration adds, if `op` is such a sum.
static Value findNarrowTerm(LinalgOp op) {
  if (op->getNumResults() != 1 || !op.getNumReductionLoops() ||
      heddle::isContraction(op, heddle::LoopForm::Linear))
    return {};
  BlockArgument sum = op.getRegionOutputArgs().front();
  auto add = op.getBlock()
                 ->getTerminator()
                 ->getOperand(0)
                 .getDefiningOp<arith::AddFOp>();
  if (!isa<Float16Type, BFloat16Type>(sum.getType()) || !add ||
      !sum.hasOneUse() || *sum.user_begin() != add || !add->hasOneUse())
    return {};
  return add.getLhs() == sum ? add.getRhs() : add.getLhs();
}

static Value convert(ImplicitLocOpBuilder &b, Value tensor, Type element) {
  Value empty = tensor::EmptyOp::create(
      b, tensor::getMixedSizes(b, b.getLoc(), tensor), element);
  if (auto fill = tensor.getDefiningOp<FillOp>();
      fill && element.isF32() && isa<FloatType>(fill.value().getType()) &&
      fill.value().getType() == getElementTypeOrSelf(tensor))
    return FillOp::create(
               b, b.createOrFold<arith::ExtFOp>(element, fill.value()), empty)
        .getResult(0);
  int64_t rank = cast<ShapedType>(tensor.getType()).getRank();
  return GenericOp::create(
             b, empty.getType(), tensor, empty,
             SmallVector(2, b.getMultiDimIdentityMap(rank)),
             SmallVector(rank, utils::IteratorType::parallel),
             [&](OpBuilder &in, Location loc, ValueRange values) {
               YieldOp::create(in, loc,
                               convertScalarToDtype(in, loc, values[0], element,
                                                    /*isUnsignedCast=*/false));
             })
      .getResult(0);
}

static void widen(LinalgOp op, Value term) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value start = convert(b, op.getDpsInits().front(), b.getF32Type());
  auto wide = GenericOp::create(
      b, start.getType(), op.getDpsInputs(), start, op.getIndexingMapsArray(),
      op.getIteratorTypesArray(),
      [&](OpBuilder &in, Location loc, ValueRange values) {
        Block &body = *op.getBlock();
        IRMapping mapping;
        mapping.map(op.getRegionInputArgs(), values.drop_back());
        for (Operation &inner : body.without_terminator())
          if (&inner != body.getTerminator()->getOperand(0).getDefiningOp())
            in.clone(inner, mapping);
        Value added = arith::ExtFOp::create(in, loc, in.getF32Type(),
                                            mapping.lookupOrDefault(term));
        YieldOp::create(
            in, loc,
            arith::AddFOp::create(in, loc, values.back(), added).getResult());
      });
  op->getResult(0).replaceAllUsesWith(
      convert(b, wide.getResult(0), term.getType()));
  op.erase();
}

bool heddle::widenSums(Operation *scope) {
  bool hasChanged = false;
  scope->walk([&](LinalgOp op) {
    if (Value term = findNarrowTerm(op)) {
      widen(op, term);
      hasChanged = true;
    }
  });
  return hasChanged;
}
