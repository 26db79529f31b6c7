//===- SwapFactors.cpp - A product, computed as its transpose -------------===//

#include "Linalg/SwapFactors.h"

#include "Analysis/Contraction.h"
#include "Support/Refusal.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace heddle;

/// The factor that reads the first input is the lhs, so the inputs change
/// places.
static Operation *swap(RewriterBase &rewriter, linalg::LinalgOp op,
                       ArrayRef<unsigned> first) {
  SmallVector<unsigned> order(first);
  for (unsigned place : llvm::seq(op->getNumOperands()))
    if (!llvm::is_contained(first, place))
      order.push_back(place);
  auto operands = llvm::map_to_vector(
      order, [&](unsigned place) { return op->getOperand(place); });
  auto maps = llvm::map_to_vector(order, [&](unsigned place) {
    return op.getMatchingIndexingMap(&op->getOpOperand(place));
  });
  rewriter.setInsertionPoint(op);
  Operation *swapped = linalg::GenericOp::create(
      rewriter, op.getLoc(), op->getResultTypes(),
      ArrayRef(operands).drop_back(), operands.back(), maps,
      op.getIteratorTypesArray(),
      [&](OpBuilder &b, Location, ValueRange scalars) {
        IRMapping mapping;
        for (auto [place, scalar] : llvm::zip(order, scalars))
          mapping.map(op.getBlock()->getArgument(place), scalar);
        for (Operation &inner : *op.getBlock())
          b.clone(inner, mapping);
      });
  replaceWithSuccessor(rewriter, op, swapped);
  return swapped;
}

PlannedRewrite heddle::planSwapFactors(linalg::LinalgOp op) {
  llvm::Expected<Contraction> contraction =
      matchContraction(op, LoopForm::Linear);
  if (!contraction)
    return contraction.takeError();
  if (contraction->factors[1].inputs.front() <
      contraction->factors[0].inputs.front())
    return refuse(op, "this product's sparse factor has to stay its lhs");
  return [op, first = contraction->factors[1].inputs](RewriterBase &rewriter) {
    return SmallVector{swap(rewriter, op, first)};
  };
}
