//===- BufferOps.cpp - The ops that work on linalg ------------------------===//

#include "Analysis/HostWork.h"
#include "Linalg/MatchAttention.h"
#include "Linalg/Steps.h"
#include "Linalg/TileSizes.h"
#include "Nvidia/Steps/Steps.h"
#include "Support/Refusal.h"
#include "Threads/HandWritten/Steps.h"
#include "Threads/HandWritten/Uniformity.h"
#include "Threads/Steps.h"
#include "Tile/Analysis/LayoutAssignment.h"
#include "Tile/Steps/Steps.h"
#include "transform_ops/Finders.h"
#include "transform_ops/HeddleOps.h"
#include "transform_ops/StepRunner.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::ops;

static constexpr int64_t kDefaultWarps = 4;

/// Finds the ops that `check` passes among those that `isCandidate`. A target
/// with none is refused for what is wrong with its first candidate.
static SmallVector<Operation *>
findValid(StepRunner &runner, function_ref<bool(Operation *)> isCandidate,
          function_ref<llvm::Error(Operation *)> check, StringRef what) {
  auto isDue = [&](Operation *op) {
    return isCandidate(op) && !op->hasAttr(kLaterAttr);
  };
  SmallVector<Operation *> candidates = runner.find(isDue, what);
  auto valid = llvm::filter_to_vector(
      candidates, [&](Operation *op) { return !llvm::errorToBool(check(op)); });
  for (Operation *target : runner.getTargets()) {
    auto isInside = [&](Operation *op) { return target->isAncestor(op); };
    if (auto *first = llvm::find_if(candidates, isInside);
        first != candidates.end() && llvm::none_of(valid, isInside))
      runner.fail(check(*first));
  }
  return valid;
}

/// The targets of a step that works on whole functions.
static SmallVector<Operation *> getFunctionScopes(StepRunner &runner) {
  for (Operation *target : runner.getTargets())
    if (!isa<func::FuncOp, ModuleOp>(target) &&
        target->getParentOfType<func::FuncOp>())
      runner.fail(
          refuse(target,
                 "this step takes whole functions, and this op is inside one"));
  return runner.getTargets();
}

void FuseLayersOp::plan(StepRunner &runner) {
  runner.planEach(getFunctionScopes(runner), planFuseLayers);
}

void MoveChannelsLastOp::plan(StepRunner &runner) {
  runner.planEach(runner.getTargets(), planChannelsLast);
}

void BufferizeOp::plan(StepRunner &runner) {
  runner.planEach(getFunctionScopes(runner), planBufferize);
}

void MatchContractionOp::plan(StepRunner &runner) {
  auto matches = [](Operation *op) {
    return isReduction(op) || isKernelProduct(op);
  };
  auto check = [](Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    return structured
               ? matchContraction(structured, getHandWrittenKernel(op)
                                                  ? LoopForm::SeveralDepths
                                                  : LoopForm::Linear)
                     .takeError()
               : llvm::Error::success();
  };
  runner.planEach(findValid(runner, matches, check, "contraction"),
                  [](Operation *op) -> PlannedRewrite { return keep(op); });
}

void TileToBlocksOp::plan(StepRunner &runner) {
  auto sizes = runner.getNumbers(getTile(), getStaticTile(), 2, 2);
  BlockOrder order{
      runner.getNumber(getGroupMParam(), getGroupM()).value_or(1),
      runner.getNumber(getClusterMParam(), getClusterM()).value_or(1)};
  for (Operation *target : runner.getTargets())
    if (runner.isTakingTurns() && !isReduction(target))
      runner.fail(refuse(target,
                         "this op may be fused into another's grid, so "
                         "it cannot have numbers of its own",
                         {"contractions and other reductions can"}));
  runner.plan([&] {
    return planTileToBlocks(runner.getTargets(),
                            {sizes[0].value_or(0), sizes[1].value_or(0)},
                            order);
  });
}

void TileReductionOp::plan(StepRunner &runner) {
  auto sizes = runner.getNumbers(getTile(), getStaticTile(), 1, 1);
  runner.planEach(runner.find(isReduction, getIfAny() ? "" : "contraction"),
                  [&](Operation *op) {
                    return planTileReduction(op, sizes[0].value_or(0));
                  });
}

void ToTilesOp::plan(StepRunner &runner) {
  auto sizes = runner.getNumbers(getTile(), getStaticTile(),
                                 getStaticTile().empty() ? 0 : 2, 3);
  int64_t warps =
      runner.getNumber(getWarpsParam(), getWarps()).value_or(kDefaultWarps);
  runner.planEach(runner.find(llvm::IsaPred<scf::ForallOp>,
                              "scf.forall; tile_to_blocks makes those"),
                  [&](Operation *grid) {
                    return planToTiles(cast<scf::ForallOp>(grid), sizes, warps);
                  });
}

/// Nothing is left over while a later schedule may yet fuse it.
static SmallVector<Operation *> findLeftOver(StepRunner &runner) {
  SmallVector<Operation *> ops = runner.find(isHostWork, "");
  if (llvm::any_of(ops, [](Operation *op) { return op->hasAttr(kLaterAttr); }))
    ops.clear();
  return ops;
}

/// Whether `op` is in a parallel loop that another tiling made, which no step
/// of the catalogue takes.
static bool isStranded(Operation *op) {
  auto loop = op->getParentOfType<scf::ForallOp>();
  return isa<linalg::LinalgOp>(op) && loop && getRecordedSizes(loop).empty() &&
         !getHandWrittenKernel(op);
}

void LaunchPerElementOp::plan(StepRunner &runner) {
  for (Operation *op : runner.find(isStranded, ""))
    mlir::emitWarning(op->getLoc(),
                      "this op is left on the host; no kernel does it");
  runner.plan([&] {
    return planPerElement(
        llvm::filter_to_vector(findLeftOver(runner), lacksTileForm));
  });
}

void MatchUnscheduledOp::plan(StepRunner &runner) {
  SmallVector<Operation *> ops = findLeftOver(runner);
  if (getTileable())
    llvm::erase_if(ops, lacksTileForm);
  if (getExceptVectors())
    llvm::erase_if(ops, [](Operation *op) {
      auto structured = dyn_cast<linalg::LinalgOp>(op);
      return structured && structured.getNumLoops() == 1 && !isReduction(op);
    });
  for (Operation *op : ops)
    if ((isReduction(op) || isa<linalg::SoftmaxOp>(op)) &&
        !op->hasAttr(kPartsAttr))
      mlir::emitRemark(
          op->getLoc(),
          "no schedule has taken this reduction, so it gets a plain kernel");
  runner.planEach(ops,
                  [](Operation *op) -> PlannedRewrite { return keep(op); });
}

void FlattenLoopsOp::plan(StepRunner &runner) {
  runner.plan([&] { return planFlattenLoops(runner.getTargets()); });
}

void SplitReductionOp::plan(StepRunner &runner) {
  auto sizes = runner.getNumbers(getTile(), getStaticTile(), 3, 3);
  SplitOptions options{
      {sizes[0].value_or(0), sizes[1].value_or(0)},
      sizes[2].value_or(0),
      runner.getNumber(getPartsParam(), getParts()).value_or(0),
      runner.getNumber(getAtomicParam(), getAtomic()).value_or(0) != 0};
  runner.planEach(findContractions(runner, "contraction"), [&](Operation *op) {
    return planSplitReduction(cast<linalg::LinalgOp>(op), options);
  });
}

void AttentionToTilesOp::plan(StepRunner &runner) {
  auto sizes = runner.getNumbers(getTile(), getStaticTile(), 2, 2);
  int64_t warps =
      runner.getNumber(getWarpsParam(), getWarps()).value_or(kDefaultWarps);
  auto isSoftmax = [](Operation *op) {
    return isa<linalg::SoftmaxOp>(op) && isHostWork(op);
  };
  auto check = [](Operation *op) {
    return matchAttention(cast<linalg::SoftmaxOp>(op)).takeError();
  };
  SmallVector<Operation *> found =
      findValid(runner, isSoftmax, check,
                "linalg.softmax; fuse_layers finds one that is spelled out");
  llvm::SmallPtrSet<Operation *, 16> taken;
  llvm::erase_if(found, [&](Operation *op) {
    Attention attention =
        llvm::cantFail(matchAttention(cast<linalg::SoftmaxOp>(op)));
    return llvm::any_of(
               attention.getOps(),
               [](Operation *part) { return part->hasAttr(kLaterAttr); }) ||
           !attention.claim(taken);
  });
  bool narrows = runner.getNumber(getNarrowWeightsParam(), getNarrowWeights())
                     .value_or(0) != 0;
  AttentionWeights weights = narrows             ? AttentionWeights::Narrow
                             : getSplitWeights() ? AttentionWeights::Split
                                                 : AttentionWeights::Wide;
  runner.planEach(found, [&](Operation *op) {
    return planAttentionKernel(cast<linalg::SoftmaxOp>(op),
                               {sizes[0].value_or(0), sizes[1].value_or(0)},
                               warps, weights);
  });
}

void RewriteMatmulAsLibraryCallOp::plan(StepRunner &runner) {
  runner.planEach(runner.find(isReduction, "contraction"), [](Operation *op) {
    return planLibraryCall(cast<linalg::LinalgOp>(op));
  });
}
