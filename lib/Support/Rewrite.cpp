//===- Rewrite.cpp - Check first, then mutate -----------------------------===//

#include "Support/Rewrite.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace heddle;

Rewrite heddle::keep(Operation *op) {
  return [op](RewriterBase &) { return SmallVector<Operation *>{op}; };
}

void heddle::notifySuccessor(RewriterBase &rewriter, Operation *op,
                             Operation *successor) {
  if (auto *listener =
          dyn_cast_if_present<RewriterBase::Listener>(rewriter.getListener()))
    listener->notifyOperationReplaced(op, successor);
}

void heddle::replaceWithSuccessor(RewriterBase &rewriter, Operation *op,
                                  Operation *successor) {
  notifySuccessor(rewriter, op, successor);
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

void heddle::eraseIfUnused(RewriterBase &rewriter, Value buffer) {
  Operation *alloc = buffer.getDefiningOp();
  if (!isa_and_present<memref::AllocOp, memref::AllocaOp>(alloc) ||
      !llvm::all_of(alloc->getUsers(), llvm::IsaPred<memref::DeallocOp>))
    return;
  for (Operation *user : llvm::to_vector(alloc->getUsers()))
    rewriter.eraseOp(user);
  rewriter.eraseOp(alloc);
}

std::string heddle::getKernelName(StringRef label) {
  std::string name = label.str();
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  return name.empty() || llvm::isDigit(name.front()) ? "k" + name : name;
}
