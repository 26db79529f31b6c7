//===- FusionGroup.cpp - Ops that one block can run -----------------------===//

#include "Linalg/FusionGroup.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;

/// A kernel has only so many parameters and registers.
static constexpr size_t kMaxAccesses = 96;

FusionGroup::FusionGroup(LinalgOp root, Operation *scope)
    : root(root), scope(scope) {
  rootLoops[root] = llvm::to_vector(llvm::seq(root.getNumLoops()));
  accesses = getAccesses(root, rootLoops[root]);
}

Value FusionGroup::getBuffer(Value view) const {
  while (auto subview = view.getDefiningOp<memref::SubViewOp>()) {
    if (!scope || !scope->isAncestor(subview))
      break;
    view = subview.getSource();
  }
  return view;
}

SmallVector<FusionGroup::Access>
FusionGroup::getAccesses(LinalgOp op, ArrayRef<unsigned> loops) const {
  AffineMap fromRoot = AffineMap::getMultiDimMapWithTargets(
      LinalgOp(root).getNumLoops(), loops, op.getContext());
  SmallVector<Access> result;
  for (OpOperand &operand : op->getOpOperands())
    if (isa<MemRefType>(operand.get().getType()))
      result.push_back({getBuffer(operand.get()),
                        op.getMatchingIndexingMap(&operand).compose(fromRoot),
                        op.isDpsInit(&operand)});
  return result;
}

bool FusionGroup::hasCrossing(ArrayRef<Access> added) const {
  for (const Access &a : added)
    for (const Access &b : llvm::concat<const Access>(accesses, added))
      if ((a.writes || b.writes) && mayAlias(a.buffer, b.buffer) &&
          (a.buffer != b.buffer || a.map != b.map))
        return true;
  return false;
}

bool FusionGroup::tryAdd(LinalgOp op) {
  if (contains(op) || !op.hasPureBufferSemantics() ||
      accesses.size() + op->getNumOperands() > kMaxAccesses ||
      op.getNumLoops() != root.getNumParallelLoops() ||
      llvm::errorToBool(matchElementwise(op).takeError()))
    return false;

  SmallVector<utils::IteratorType> kinds = root.getIteratorTypesArray();
  auto coversParallelLoops = [&](AffineMap map) {
    return map.getNumResults() == op.getNumLoops() &&
           llvm::all_of(map.getResults(), [&](AffineExpr index) {
             auto loop = dyn_cast<AffineDimExpr>(index);
             return loop &&
                    kinds[loop.getPosition()] == utils::IteratorType::parallel;
           });
  };
  // A buffer that passes between `op` and a member lines their loops up.
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    const Access *link = llvm::find_if(accesses, [&](const Access &access) {
      return access.buffer == getBuffer(operand.get()) &&
             (access.writes || op.isDpsInit(&operand)) &&
             coversParallelLoops(access.map);
    });
    if (link == accesses.end() || !map.isPermutation())
      continue;
    SmallVector<unsigned> loops(op.getNumLoops());
    for (unsigned dim : llvm::seq(op.getNumLoops()))
      loops[map.getDimPosition(dim)] = link->map.getDimPosition(dim);
    SmallVector<Access> added = getAccesses(op, loops);
    if (hasCrossing(added))
      return false;
    rootLoops[op] = loops;
    llvm::append_range(accesses, added);
    return true;
  }
  return false;
}

void FusionGroup::addNeighbors() {
  // Only an op that reads what a member writes, or the reverse, could join. The
  // search ends with those, or it would cross the whole function for each root.
  llvm::SmallPtrSet<Operation *, 8> candidates;
  size_t seen = 0;
  auto isCandidate = [&](Operation *op) { return candidates.contains(op); };
  auto hasCandidateFrom = [&](Operation *op, bool goesOn) {
    for (; seen < accesses.size(); ++seen)
      for (OpOperand &use : accesses[seen].buffer.getUses())
        if (auto user = dyn_cast<LinalgOp>(use.getOwner());
            user && user->getBlock() == root->getBlock() &&
            (accesses[seen].writes || user.isDpsInit(&use)))
          candidates.insert(user);
    return llvm::any_of(candidates, [&](Operation *other) {
      return other == op || op->isBeforeInBlock(other) == goesOn;
    });
  };
  auto tryToTake = [&](Operation *op) {
    return isa<LinalgOp>(op) && tryAdd(cast<LinalgOp>(op));
  };
  auto conflictsWithAny = [](Operation *op, auto &&others) {
    return llvm::any_of(
        others, [&](Operation *other) { return mayConflict(op, other); });
  };

  // Members sink to the last consumer, so stop at an op that they cannot pass.
  Operation *last = root;
  for (Operation *op = root->getNextNode(); op && hasCandidateFrom(op, true);
       op = op->getNextNode()) {
    if (tryToTake(op))
      last = op;
    else if (conflictsWithAny(op, rootLoops.keys()))
      break;
  }
  SmallVector<Operation *> passed;
  for (Operation *op = last; op && hasCandidateFrom(op, false);
       op = op->getPrevNode())
    if (!contains(op) &&
        (!isCandidate(op) || conflictsWithAny(op, passed) || !tryToTake(op)))
      passed.push_back(op);
}

SmallVector<LinalgOp> FusionGroup::getMembers() const {
  auto members = llvm::map_to_vector(
      rootLoops.keys(), [](Operation *op) { return cast<LinalgOp>(op); });
  llvm::sort(members,
             [](LinalgOp a, LinalgOp b) { return a->isBeforeInBlock(b); });
  return members;
}
