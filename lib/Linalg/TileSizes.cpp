//===- TileSizes.cpp - The tile that a grid was cut into ------------------===//

#include "Linalg/TileSizes.h"

#include "Support/Refusal.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using llvm::formatv;

static constexpr StringLiteral kTileAttr = "heddle.tile";

ArrayRef<int64_t> heddle::getRecordedSizes(scf::ForallOp grid) {
  auto sizes =
      grid ? grid->getAttrOfType<DenseI64ArrayAttr>(kTileAttr) : nullptr;
  return sizes ? sizes.asArrayRef() : ArrayRef<int64_t>();
}

void heddle::recordSizes(scf::ForallOp grid, ArrayRef<int64_t> sizes) {
  grid->setAttr(kTileAttr, DenseI64ArrayAttr::get(grid.getContext(), sizes));
}

static std::optional<int64_t> getLongest(linalg::LinalgOp op, int loop) {
  if (loop < 0)
    return 1;
  Value operand;
  unsigned dim = 0;
  if (failed(op.mapIterationSpaceDimToOperandDim(loop, operand, dim)))
    return std::nullopt;
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, {operand, static_cast<int64_t>(dim)}, nullptr,
      /*closedUB=*/true);
}

llvm::Expected<std::array<int64_t, 3>>
heddle::findTileSizes(scf::ForallOp grid, linalg::LinalgOp root,
                      LoopRoles roles, ArrayRef<std::optional<int64_t>> given) {
  ArrayRef<int64_t> recorded = getRecordedSizes(grid);
  // Any other reduction goes in steps of 1.
  std::array loops = {roles.row, roles.col,
                      isContraction(root) ? roles.depth : -1};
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
    if (!size)
      size = axis < recorded.size() ? recorded[axis]
                                    : getLongest(root, loops[axis]);
    if (!size)
      return refuse(
          root,
          formatv("this op's {0} has no known bound, so it is no tile", name),
          {axis < 2 ? "tile_to_blocks cuts M and N" : "tile_reduction cuts K"});
    sizes[axis] = *size;
  }
  return sizes;
}
