//===- StaticViews.cpp - Views whose sizes are constants ------------------===//

#include "Threads/HandWritten/StaticViews.h"

#include "Support/Rewrite.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace heddle;

static bool isNatural(Value size) {
  return getConstantIntValue(size).value_or(-1) >= 0;
}

static SmallVector<OpFoldResult> fold(SmallVector<OpFoldResult> numbers) {
  (void)foldDynamicIndexList(numbers, /*onlyNonNegative=*/true);
  return numbers;
}

void StaticViews::replace(Operation *old, Value source) {
  ImplicitLocOpBuilder b(old->getLoc(), old);
  Value view;
  if (auto subview = dyn_cast<memref::SubViewOp>(old)) {
    view = memref::SubViewOp::create(b, source, fold(subview.getMixedOffsets()),
                                     fold(subview.getMixedSizes()),
                                     fold(subview.getMixedStrides()));
  } else {
    auto bytes = cast<memref::ViewOp>(old);
    SmallVector<int64_t> shape(bytes.getType().getShape());
    auto size = bytes.getSizes().begin();
    for (int64_t &extent : shape)
      extent = ShapedType::isDynamic(extent) ? *getConstantIntValue(*size++)
                                             : extent;
    view = memref::ViewOp::create(
        b, cast<MemRefType>(bytes.getType().clone(shape)), source,
        bytes.getByteShift(), ValueRange());
  }
  replaced.emplace_back(old, view.getDefiningOp());
  for (OpOperand &use :
       llvm::make_early_inc_range(old->getResult(0).getUses())) {
    auto next = dyn_cast<memref::SubViewOp>(use.getOwner());
    if (next && next.getDroppedDims().none()) {
      replace(next, view);
    } else if (isa<linalg::LinalgOp, memref::CopyOp, memref::LoadOp,
                   memref::StoreOp>(use.getOwner())) {
      uses.emplace_back(&use, use.get());
      use.set(view);
    }
  }
}

void StaticViews::add(Operation *function) {
  if (!functions.insert(function))
    return;
  SmallVector<Operation *> views;
  function->walk([&](Operation *op) {
    auto subview = dyn_cast<memref::SubViewOp>(op);
    auto bytes = dyn_cast<memref::ViewOp>(op);
    if ((subview && subview.getDroppedDims().none() &&
         llvm::any_of(subview.getSizes(), isNatural)) ||
        (bytes && !bytes.getSizes().empty() &&
         llvm::all_of(bytes.getSizes(), isNatural)))
      views.push_back(op);
  });
  for (Operation *view : views)
    if (!view->use_empty() &&
        !llvm::is_contained(llvm::make_first_range(replaced), view))
      replace(view, view->getOperand(0));
}

void StaticViews::keep(RewriterBase &rewriter) {
  for (auto [old, successor] : llvm::reverse(replaced)) {
    if (old->use_empty())
      replaceWithSuccessor(rewriter, old, successor);
  }
}

void StaticViews::undo() {
  for (auto [use, old] : llvm::reverse(uses))
    use->set(old);
  for (Operation *view : llvm::reverse(llvm::make_second_range(replaced)))
    view->erase();
}
