//===- Regroup.cpp - Reshapes that meet in a finer shape ------------------===//
//
// Unpacking nibbles gives [K/2, 2], which is flattened and cut into groups,
// [K/G, G]. Neither reshape can pass the other. By way of [K/G, G/2, 2], they
// move apart, and the unpacking can join the product.
//
//===----------------------------------------------------------------------===//

#include "Linalg/Layers/Layers.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <set>

using namespace mlir;
using namespace heddle;

/// The products of each number of `shape`'s first sizes.
static std::set<int64_t> findCuts(ArrayRef<int64_t> shape) {
  std::set<int64_t> cuts;
  int64_t product = 1;
  for (int64_t size : shape)
    cuts.insert(product *= size);
  return cuts;
}

bool heddle::refineReshapes(RewriterBase &rewriter,
                            tensor::ExpandShapeOp expand) {
  auto collapse = expand.getSrc().getDefiningOp<tensor::CollapseShapeOp>();
  if (!collapse)
    return false;
  RankedTensorType from = collapse.getSrcType(), to = expand.getResultType();
  auto isPlain = [](int64_t size) { return size > 1; };
  if (!llvm::all_of(from.getShape(), isPlain) ||
      !llvm::all_of(to.getShape(), isPlain))
    return false;
  std::set<int64_t> cuts = findCuts(from.getShape());
  cuts.merge(findCuts(to.getShape()));
  SmallVector<int64_t> shape;
  int64_t before = 1;
  for (int64_t cut : cuts) {
    if (cut % before)
      return false;
    shape.push_back(cut / before);
    before = cut;
  }
  // Upstream's patterns make one op of these.
  if (std::ssize(shape) <= std::max(from.getRank(), to.getRank()))
    return false;
  RankedTensorType fine = from.clone(shape);
  rewriter.setInsertionPoint(expand);
  Value expanded = tensor::ExpandShapeOp::create(
      rewriter, expand.getLoc(), fine, collapse.getSrc(),
      *getReassociationIndicesForReshape(from, fine));
  rewriter.replaceOpWithNewOp<tensor::CollapseShapeOp>(
      expand, to, expanded, *getReassociationIndicesForReshape(fine, to));
  return true;
}
