//===- Siblings.cpp - Two products of one input, whose results meet -------===//

#include "Linalg/Siblings.h"

#include "Analysis/HostWork.h"
#include "Linalg/Fuse.h"
#include "Linalg/TileSizes.h"
#include "Linalg/Tiling.h"
#include "Linalg/Trial.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;

static bool meet(LinalgOp a, LinalgOp b) {
  FusionGroup first(a), second(b);
  first.addNeighbors();
  second.addNeighbors();
  return llvm::any_of(second.getMembers(),
                      [&](LinalgOp op) { return first.contains(op); });
}

static bool canFuse(RewriterBase &rewriter, LinalgOp first, Operation *second) {
  constexpr int64_t kSide = 64;
  FusionGroup group(first);
  group.addNeighbors();
  BlockTiling tiling(first, llvm::cantFail(getLoopRoles(first)),
                     {kSide, kSide});
  if (llvm::errorToBool(tiling.check()) ||
      llvm::is_contained(first.getStaticLoopRanges(), 0))
    return false;
  tiling.add(group);
  scf::ForallOp grid = tiling.apply(rewriter);
  Operation *loop =
      llvm::cantFail(planTileReduction(findRoot(grid), kSide))(rewriter)
          .front();
  llvm::SmallPtrSet<Operation *, 4> done;
  return !llvm::errorToBool(fuse(rewriter, second, loop, done)) &&
         !llvm::errorToBool(planToTiles(grid, {{}, {}, {}}, 1).takeError());
}

SmallVector<std::array<Operation *, 2>>
heddle::findSiblings(ArrayRef<Operation *> products) {
  auto candidates = llvm::filter_to_vector(products, [](Operation *op) {
    return isHostWork(op) && isContraction(op) &&
           cast<LinalgOp>(op).hasPureBufferSemantics();
  });
  llvm::SmallPtrSet<Operation *, 16> open(llvm::from_range, candidates);
  SmallVector<std::array<Operation *, 2>> pairs;
  std::optional<Trial> trial;
  for (Operation *first : candidates) {
    for (Operation *second : first->getOperand(0).getUsers()) {
      if (!open.contains(first) || !open.contains(second) ||
          first->getBlock() != second->getBlock() ||
          !first->isBeforeInBlock(second) ||
          !areSiblings(cast<LinalgOp>(first), cast<LinalgOp>(second)) ||
          !meet(cast<LinalgOp>(first), cast<LinalgOp>(second)))
        continue;
      if (!trial || pairs.empty() ||
          pairs.back()[0]->getParentOp() != first->getParentOp())
        trial.emplace(first);
      if (!canFuse(trial->rewriter, cast<LinalgOp>((*trial)[first]),
                   (*trial)[second])) {
        trial.reset();
        continue;
      }
      pairs.push_back({first, second});
      open.erase(first);
      open.erase(second);
    }
  }
  return pairs;
}
