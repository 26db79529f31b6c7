//===- AsyncGroups.cpp - Copies by cp.async, or straight to LDS -----------===//

#include "Analysis/BufferAccess.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Transforms/Steps.h"

using namespace mlir;
using namespace heddle;

/// The wait that publishes `copy`, if its source cannot change before that.
static tile::WaitOp findWait(tile::CopyOp copy) {
  for (Operation *op = copy; op; op = op->getNextNode()) {
    if (isa<tile::StoreOp>(op) || op->getNumRegions())
      break;
    auto wait = dyn_cast<tile::WaitOp>(op);
    if (wait && llvm::is_contained(wait.getRings(), copy.getRing()))
      return wait;
  }
  return {};
}

/// Why cp.async cannot do `copy`; empty if it can.
static std::string findCpAsyncObstacle(tile::CopyOp copy) {
  constexpr int64_t kLeastBytes = 4;
  int64_t bytes = static_cast<int64_t>(copy.getWidth()) *
                  getByteWidth(copy.getTileType().getElementType());
  if (bytes >= kLeastBytes)
    return "";
  return llvm::formatv("its rows are known to be aligned to only {0} byte{1}, "
                       "and cp.async needs {2}",
                       bytes, bytes == 1 ? "" : "s", kLeastBytes);
}

/// The same, for a load straight to LDS.
static std::string findLdsObstacle(tile::CopyOp copy) {
  const Chip &chip = llvm::cantFail(getTarget(copy));
  auto warps =
      static_cast<int64_t>(copy->getParentOfType<tile::KernelOp>().getWarps());
  if (getLdsLoadWidth(copy, chip, {chip.lanesPerWarp, warps}))
    return findBufferObstacle(copy);
  return llvm::formatv("each thread must load {0} aligned bytes, and its rows "
                       "or its tile do not allow that",
                       chip.getLdsLoadBytes() > 4 ? "4 or 16" : "4");
}

/// Groups the copies before each wait, and returns those that it took.
static SmallVector<tile::CopyOp>
makeAsync(RewriterBase &rewriter, ArrayRef<tile::CopyOp> copies,
          function_ref<std::string(tile::CopyOp)> findObstacle) {
  SmallVector<tile::CopyOp> taken;
  for (tile::CopyOp copy : copies) {
    if (copy.getAsync() || copy.usesTma())
      continue;
    tile::RingOp ring = tile::getRingOp(copy.getRing());
    tile::WaitOp wait = findWait(copy);
    std::string obstacle = ring.getMinorDim() != copy.getMinorDim()
                               ? "it is transposed on the way"
                               : findObstacle(copy);
    if (obstacle.empty() && ring.getNumSlots() > 1)
      obstacle = "its loop is already pipelined";
    if (obstacle.empty() && !wait)
      obstacle = "a store or a loop comes between it and its wait";
    if (!obstacle.empty()) {
      emitRemark(copy.getLoc())
          << "in " << copy->getParentOfType<tile::KernelOp>().getLabel()
          << ", the copy of " << ring.getLabel()
          << " goes through registers: " << obstacle;
      continue;
    }
    copy.setAsync(true);
    if (!isa<tile::CommitOp>(wait->getPrevNode())) {
      rewriter.setInsertionPoint(wait);
      tile::CommitOp::create(rewriter, wait.getLoc());
    }
    wait.setPending(0);
    taken.push_back(copy);
  }
  return taken;
}

llvm::Error heddle::checkHasAsyncCopy(Operation *copy) {
  llvm::Expected<const Chip &> chip = getTarget(copy);
  if (!chip)
    return chip.takeError();
  if (chip->hasAsyncCopy())
    return llvm::Error::success();
  return refuse(copy, chip->name + " has no cp.async",
                {chip->vendor == Vendor::Nvidia ? "sm_80 and later have it"
                 : chip->getLdsLoadBytes()
                     ? "rewrite_copy_as_lds_load does the same there"
                     : "rewrite_copy_as_lds_load does the same on CDNA; "
                       "here, use rewrite_copy_as_buffer_load",
                 "without this step, copies go through registers"});
}

PlannedRewrite heddle::planAsyncGroups(ArrayRef<tile::CopyOp> candidates,
                                       bool bypassL1) {
  for (tile::CopyOp copy : candidates)
    if (llvm::Error error = checkHasAsyncCopy(copy))
      return error;
  return [=, copies = llvm::to_vector(candidates)](RewriterBase &rewriter) {
    for (tile::CopyOp copy : makeAsync(rewriter, copies, findCpAsyncObstacle))
      copy.setBypassL1(bypassL1);
    return SmallVector<Operation *>();
  };
}

PlannedRewrite heddle::planLdsLoads(ArrayRef<tile::CopyOp> candidates) {
  for (tile::CopyOp copy : candidates) {
    llvm::Expected<const Chip &> chip = getTarget(copy, kUsualCdna);
    if (!chip)
      return chip.takeError();
    if (!chip->getLdsLoadBytes())
      return refuse(copy, chip->name + " cannot load straight to LDS",
                    {chip->hasAsyncCopy()
                         ? "create_async_groups does the same there"
                         : "without this step, copies go through registers"});
  }
  return [copies = llvm::to_vector(candidates)](RewriterBase &rewriter) {
    for (tile::CopyOp copy : copies)
      keepTarget(copy, llvm::cantFail(getTarget(copy, kUsualCdna)));
    for (tile::CopyOp copy : makeAsync(rewriter, copies, findLdsObstacle))
      copy.setBuffer(true);
    return SmallVector<Operation *>();
  };
}
