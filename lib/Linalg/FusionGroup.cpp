//===- FusionGroup.cpp - Ops that one block can run -----------------------===//

#include "Linalg/FusionGroup.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "Linalg/Combiner.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;

/// A kernel has only so many parameters and registers.
static constexpr size_t kMaxAccesses = 96;

FusionGroup::FusionGroup(LinalgOp root, Reach reach)
    : root(root), reach(reach) {
  SmallVector<unsigned> &loops = rootLoops[root];
  for (auto [loop, size] : llvm::enumerate(root.getStaticLoopRanges()))
    loops.push_back(reach == Reach::Rows && size == 1 ? kUnitLoop : loop);
  accesses = getAccesses(root, loops);
}

AffineMap FusionGroup::getLoopMap(ArrayRef<unsigned> loops) const {
  Builder b(root->getContext());
  return AffineMap::get(
      LinalgOp(root).getNumLoops(), 0,
      llvm::map_to_vector(loops,
                          [&](unsigned loop) {
                            return loop == kUnitLoop
                                       ? b.getAffineConstantExpr(0)
                                       : b.getAffineDimExpr(loop);
                          }),
      b.getContext());
}

SmallVector<FusionGroup::Access>
FusionGroup::getAccesses(LinalgOp op, ArrayRef<unsigned> loops) const {
  AffineMap fromRoot = getLoopMap(loops);
  SmallVector<Access> result;
  for (OpOperand &operand : op->getOpOperands())
    if (isa<MemRefType>(operand.get().getType()))
      result.push_back({operand.get(),
                        op.getMatchingIndexingMap(&operand).compose(fromRoot),
                        op.isDpsInit(&operand)});
  for (Value table : getLookedUp(op))
    result.push_back({table, AffineMap(), false});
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

bool heddle::areSiblings(LinalgOp a, LinalgOp b) {
  return a->getOperand(0) == b->getOperand(0) && a.getNumDpsInputs() == 2 &&
         llvm::equal(a->getOperandTypes(), b->getOperandTypes()) &&
         a.getIndexingMapsArray() == b.getIndexingMapsArray() &&
         isContraction(a, LoopForm::Linear) &&
         isContraction(b, LoopForm::Linear);
}

FusionGroup::Loops FusionGroup::alignWithOutputs(LinalgOp op) {
  if (reach == Reach::Siblings && areSiblings(root, op) &&
      llvm::any_of(accesses, [&](const Access &access) {
        return access.buffer == op.getDpsInits().front();
      }))
    return llvm::to_vector(getRootLoops(root));
  if (op.getNumLoops() != root.getNumParallelLoops() ||
      llvm::errorToBool(matchElementwise(op).takeError()))
    return std::nullopt;

  SmallVector<utils::IteratorType> kinds = root.getIteratorTypesArray();
  auto coversParallelLoops = [&](AffineMap map) {
    return map && map.getNumResults() == op.getNumLoops() &&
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
      return access.buffer == operand.get() &&
             (access.writes || op.isDpsInit(&operand)) &&
             coversParallelLoops(access.map);
    });
    if (link == accesses.end() || !map.isPermutation())
      continue;
    SmallVector<unsigned> loops(op.getNumLoops());
    for (unsigned dim : llvm::seq(op.getNumLoops()))
      loops[map.getDimPosition(dim)] = link->map.getDimPosition(dim);
    return loops;
  }
  return std::nullopt;
}

FusionGroup::Loops FusionGroup::alignWithRows(LinalgOp op) {
  constexpr unsigned kUnknown = kUnitLoop - 1;
  if (lacksTileForm(op) ||
      !llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
        return map.isProjectedPermutation(/*allowZeroInResults=*/true);
      }))
    return std::nullopt;
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  auto loops = llvm::map_to_vector(
      sizes, [&](int64_t size) { return size == 1 ? kUnitLoop : kUnknown; });
  // Data that passes between `op` and a member lines their loops up. So do rows
  // that both reduce, and then anything else that both read.
  bool isLinked = false;
  for (bool wantsFlow : {true, false}) {
    for (OpOperand &operand : op->getOpOperands()) {
      AffineMap map = op.getMatchingIndexingMap(&operand);
      for (const Access &access : accesses) {
        if (access.buffer != operand.get() || !access.map ||
            wantsFlow != (access.writes || op.isDpsInit(&operand)))
          continue;
        isLinked |= wantsFlow || (isReduction(op) && map.isPermutation());
        for (auto [own, index] :
             llvm::zip(map.getResults(), access.map.getResults()))
          if (auto dim = dyn_cast<AffineDimExpr>(own);
              dim && isa<AffineDimExpr>(index) &&
              loops[dim.getPosition()] == kUnknown)
            loops[dim.getPosition()] = cast<AffineDimExpr>(index).getPosition();
      }
    }
  }
  if (!isLinked)
    return std::nullopt;

  // It needs each of the root's parallel loops, and all of a row or none of it.
  SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
  size_t matched = llvm::count(loops, kUnitLoop), row = 0, inRow = 0;
  for (auto [loop, kind, size] :
       llvm::zip(getRootLoops(root), root.getIteratorTypesArray(),
                 root.getStaticLoopRanges())) {
    if (loop == kUnitLoop)
      continue;
    bool isRow = linalg::isReductionIterator(kind);
    size_t own = llvm::find(loops, loop) - loops.begin();
    if (own == loops.size() && isRow && ShapedType::isStatic(size))
      own = llvm::find(loops, kUnknown) - loops.begin();
    row += isRow;
    if (own == loops.size() && isRow)
      continue;
    if (own == loops.size() || (loops[own] == kUnknown && sizes[own] != size) ||
        linalg::isReductionIterator(kinds[own]) != (isRow && isReduction(op)))
      return std::nullopt;
    loops[own] = loop;
    ++matched;
    inRow += isRow;
  }
  if (matched != loops.size() || (inRow && inRow != row) ||
      (isReduction(op) && (!inRow || !hasCombiner(op))))
    return std::nullopt;
  return loops;
}

bool FusionGroup::tryAdd(LinalgOp op) {
  if (contains(op) || !op.hasPureBufferSemantics() ||
      accesses.size() + op->getNumOperands() > kMaxAccesses)
    return false;
  Loops loops = reach == Reach::Rows ? alignWithRows(op) : alignWithOutputs(op);
  if (!loops)
    return false;
  SmallVector<Access> added = getAccesses(op, *loops);
  if (hasCrossing(added))
    return false;
  rootLoops[op] = *loops;
  llvm::append_range(accesses, added);
  return true;
}

void FusionGroup::addNeighbors(Filter mayTake) {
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
            (accesses[seen].writes || user.isDpsInit(&use) ||
             (reach == Reach::Rows && isReduction(user))))
          candidates.insert(user);
    return llvm::any_of(candidates, [&](Operation *other) {
      return other == op || op->isBeforeInBlock(other) == goesOn;
    });
  };
  auto tryToTake = [&](Operation *op) {
    return isa<LinalgOp>(op) && (!mayTake || mayTake(op)) &&
           tryAdd(cast<LinalgOp>(op));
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
