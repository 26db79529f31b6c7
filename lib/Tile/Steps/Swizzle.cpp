//===- Swizzle.cpp - Rings without bank conflicts -------------------------===//

#include "Support/ModuleTarget.h"
#include "Tile/Analysis/CopyEngine.h"
#include "Tile/Analysis/LayoutAssignment.h"
#include "Tile/Steps/Steps.h"

using namespace mlir;
using namespace heddle;

PlannedRewrite heddle::planSwizzle(tile::KernelOp kernel) {
  llvm::Expected<LayoutAssignment> layouts = LayoutAssignment::compute(kernel);
  if (!layouts)
    return layouts.takeError();

  SmallVector<std::pair<tile::RingOp, LinearMap>> swizzles;
  for (auto ring : kernel.getOps<tile::RingOp>()) {
    if (ring.getPanel())
      continue;
    SmallVector<SharedTransfer> transfers;
    int64_t granule = 1;
    for (Operation *user : ring->getUsers()) {
      if (auto copy = dyn_cast<tile::CopyOp>(user))
        granule = std::max(granule,
                           CopyEngine::of(copy).getSwizzleGranule(
                               copy, layouts->getChip(), layouts->getBlock()));
      if (auto transfer = layouts->getRingTransfer(user))
        transfers.push_back(*transfer);
    }
    int64_t elementBytes = getByteWidth(ring.getType().getElementType());
    swizzles.emplace_back(
        ring, chooseSwizzle(ring.getLayout(), transfers, elementBytes, granule)
                  .swizzle);
  }

  return [=](RewriterBase &) {
    for (auto [ring, swizzle] : swizzles)
      ring.setSwizzle(llvm::to_vector_of<int32_t>(swizzle.getBases()));
    return SmallVector<Operation *>();
  };
}
