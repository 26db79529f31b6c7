//===- CoalesceStores.cpp - Stores in whole rows --------------------------===//

#include "Tile/Analysis/LayoutAssignment.h"
#include "Tile/Steps/Steps.h"

using namespace mlir;
using namespace heddle;

/// Whether adjacent lanes already store adjacent runs of the full width, to the
/// end of a cache line or of the tile's row.
static bool isCoalesced(tile::StoreOp store, const RegisterLayout &layout) {
  constexpr unsigned kLaneBitsPerLine = 3;
  RegisterLayout ideal = RegisterLayout::getBlocked(
      layout.shape, store.getMinorDim(), static_cast<int64_t>(store.getWidth()),
      {1 << layout.lanes.getNumBits(), 1});
  return layout.lanes.getBases().take_front(kLaneBitsPerLine) ==
             ideal.lanes.getBases().take_front(kLaneBitsPerLine) &&
         layout.getRunLength(store.getMinorDim()) >=
             static_cast<int64_t>(store.getWidth());
}

PlannedRewrite heddle::planCoalesceStores(tile::KernelOp kernel) {
  llvm::Expected<LayoutAssignment> layouts = LayoutAssignment::compute(kernel);
  if (!layouts)
    return layouts.takeError();
  SmallVector<tile::StoreOp> stores;
  kernel.walk([&](tile::StoreOp store) {
    if (!store.usesTma() && !isUniform(store.getValue()) &&
        !store.getValue().getDefiningOp<tile::ExchangeOp>() &&
        !isCoalesced(store, layouts->get(store.getValue())))
      stores.push_back(store);
  });

  return [=](RewriterBase &rewriter) {
    for (tile::StoreOp store : stores) {
      rewriter.setInsertionPoint(store);
      store.getValueMutable().assign(
          tile::ExchangeOp::create(rewriter, store.getLoc(), store.getValue(),
                                   store.getMinorDim(), store.getWidth()));
    }
    return SmallVector<Operation *>();
  };
}
