//===- AsyncGroups.cpp - Copies by cp.async -------------------------------===//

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
static std::string findObstacle(tile::CopyOp copy) {
  constexpr int64_t kLeastBytes = 4;
  tile::RingOp ring = tile::getRingOp(copy.getRing());
  auto width = static_cast<int64_t>(copy.getWidth());
  if (ring.getMinorDim() != copy.getMinorDim())
    return "it is transposed on the way, which cp.async cannot do";
  int64_t bytes = width * getByteWidth(copy.getTileType().getElementType());
  if (bytes < kLeastBytes)
    return llvm::formatv("its rows are known to be aligned to only {0} "
                         "byte{1}, and cp.async needs {2}",
                         bytes, bytes == 1 ? "" : "s", kLeastBytes);
  if (ring.getNumSlots() > 1)
    return "its loop is already pipelined";
  if (!findWait(copy))
    return "a store or a loop comes between it and its wait";
  return "";
}

PlannedRewrite heddle::planAsyncGroups(ArrayRef<tile::CopyOp> candidates,
                                       bool bypassL1) {
  for (tile::CopyOp copy : candidates) {
    llvm::Expected<const Chip &> chip = getTarget(copy);
    if (!chip)
      return chip.takeError();
    if (!chip->hasAsyncCopy())
      return refuse(copy, chip->name + " has no cp.async",
                    {"without this step, copies go through registers"});
  }

  return [=, copies = llvm::to_vector(candidates)](RewriterBase &rewriter) {
    for (tile::CopyOp copy : copies) {
      if (copy.getAsync() || copy.usesTma())
        continue;
      if (std::string obstacle = findObstacle(copy); !obstacle.empty()) {
        emitRemark(copy.getLoc())
            << "in " << copy->getParentOfType<tile::KernelOp>().getLabel()
            << ", the copy of " << tile::getRingOp(copy.getRing()).getLabel()
            << " goes through registers: " << obstacle;
        continue;
      }
      copy.setAsync(true);
      copy.setBypassL1(bypassL1);
      tile::WaitOp wait = findWait(copy);
      if (!isa<tile::CommitOp>(wait->getPrevNode())) {
        rewriter.setInsertionPoint(wait);
        tile::CommitOp::create(rewriter, wait.getLoc());
      }
      wait.setPending(0);
    }
    return SmallVector<Operation *>();
  };
}
