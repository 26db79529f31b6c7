//===- Rewrite.cpp - Check first, then mutate -----------------------------===//

#include "Transforms/Rewrite.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace heddle;

Rewrite heddle::keep(Operation *op) {
  return [op](RewriterBase &) { return SmallVector<Operation *>{op}; };
}

void heddle::replaceWithSuccessor(RewriterBase &rewriter, Operation *op,
                                  Operation *successor) {
  if (auto *listener =
          dyn_cast_if_present<RewriterBase::Listener>(rewriter.getListener()))
    listener->notifyOperationReplaced(op, successor);
  rewriter.replaceAllUsesWith(
      op->getResults(),
      successor->getResults().take_front(op->getNumResults()));
  rewriter.eraseOp(op);
}

void heddle::eraseDeadOps(RewriterBase &rewriter, Operation *scope) {
  scope->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != scope && !op->getNumRegions() && isOpTriviallyDead(op))
      rewriter.eraseOp(op);
  });
}
