//===- TileSizes.cpp - The tile that a grid was cut into ------------------===//

#include "Linalg/TileSizes.h"

#include "Linalg/Tiling.h"
#include "Support/Refusal.h"

using namespace mlir;
using llvm::formatv;

static constexpr StringLiteral kTileAttr = "heddle.tile",
                               kRootAttr = "heddle.root";

ArrayRef<int64_t> heddle::getRecordedSizes(scf::ForallOp grid) {
  auto sizes =
      grid ? grid->getAttrOfType<DenseI64ArrayAttr>(kTileAttr) : nullptr;
  return sizes ? sizes.asArrayRef() : ArrayRef<int64_t>();
}

void heddle::recordSizes(scf::ForallOp grid, ArrayRef<int64_t> sizes) {
  grid->setAttr(kTileAttr, DenseI64ArrayAttr::get(grid.getContext(), sizes));
}

linalg::LinalgOp heddle::findRoot(scf::ForallOp grid) {
  linalg::LinalgOp root;
  auto getRank = [](linalg::LinalgOp op) {
    return std::pair(op->hasAttr(kRootAttr), op.getNumReductionLoops());
  };
  grid.walk([&](linalg::LinalgOp op) {
    root = !root || getRank(op) > getRank(root) ? op : root;
  });
  return root;
}

void heddle::recordRoot(scf::ForallOp grid, linalg::LinalgOp root) {
  if (root != findRoot(grid))
    root->setAttr(kRootAttr, UnitAttr::get(grid.getContext()));
}

llvm::Expected<std::array<int64_t, 3>>
heddle::findTileSizes(scf::ForallOp grid, linalg::LinalgOp root,
                      ArrayRef<std::optional<int64_t>> given) {
  ArrayRef<int64_t> recorded = getRecordedSizes(grid);
  std::array<int64_t, 3> sizes{};
  for (auto [axis, name] : llvm::enumerate(std::array{"M", "N", "K"})) {
    std::optional<int64_t> size = given[axis];
    if (axis < recorded.size() && size > recorded[axis])
      return refuse(
          root,
          formatv(
              "to_tiles was given {0} for {1}, but {2} has cut that into {3}",
              size.value_or(0), name,
              axis < 2 ? "tile_to_blocks" : "tile_reduction", recorded[axis]),
          {"to_tiles finds the sizes if they are left out"});
    if (llvm::Error error =
            size ? checkTileSide(root, *size) : llvm::Error::success())
      return error;
    sizes[axis] = size.value_or(axis < recorded.size() ? recorded[axis] : 0);
  }
  return sizes;
}
