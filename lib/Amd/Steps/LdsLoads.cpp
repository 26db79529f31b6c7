//===- LdsLoads.cpp - Loads straight to LDS -------------------------------===//

#include "Amd/Emit/LdsLoadEngine.h"
#include "Amd/Steps/Steps.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Tile/Analysis/RawBuffer.h"
#include "Tile/Steps/AsyncCopies.h"

using namespace mlir;
using namespace heddle;

/// Why `copy` cannot go straight to LDS; empty if it can.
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
