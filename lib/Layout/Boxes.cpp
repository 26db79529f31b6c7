//===- Boxes.cpp - A tile as the boxes that TMA moves ---------------------===//

#include "Layout/Boxes.h"

using namespace heddle;

static constexpr int64_t kRows = SharedLayout::kPanelRows;

llvm::SmallVector<Coord> heddle::getBoxOrigins(Coord shape, Coord box) {
  llvm::SmallVector<Coord> origins;
  for (int64_t row = 0; row < shape.row; row += box.row)
    for (int64_t col = 0; col < shape.col; col += box.col)
      origins.push_back({row, col});
  return origins;
}

std::optional<BoxSplit> BoxSplit::get(const SharedLayout &layout,
                                      int64_t blocks, bool maySpanPanels) {
  // Sharing out whole panels keeps the boxes long.
  unsigned minor = layout.minorDim, major = 1 - minor;
  unsigned dim = layout.shape[minor] % (layout.panel * blocks) ? major : minor;
  if (dim == major && layout.shape[major] % (kRows * blocks))
    return std::nullopt;
  Coord part = layout.shape;
  part[dim] /= blocks;

  BoxSplit split;
  split.step[dim] = part[dim];
  split.box[minor] = layout.panel;
  split.box[major] = std::min(part[major], kMaxBoxSide);
  while (part[major] % split.box[major])
    split.box[major] -= kRows;
  if (maySpanPanels && split.box[major] == layout.shape[major] &&
      part[minor] <= layout.panel * kMaxBoxSide)
    split.box[minor] = part[minor];
  split.origins = getBoxOrigins(part, split.box);
  return split;
}

static RegisterLayout getCoreLayout(RegisterLayout layout) {
  layout.shape = getCore(layout.shape);
  return layout;
}

Staging::Staging(const RegisterLayout &source, unsigned minorDim,
                 int64_t elementBytes, int64_t maxBytes)
    : shape(source.shape), slicing(getCoreLayout(source)) {
  int64_t most = maxBytes / kBuffers / elementBytes;
  int64_t panel = SharedLayout::getWidestPanel(shape[minorDim], elementBytes);
  // Wide rows matter most to the memory system, so they are cut last.
  slicing.cut(minorDim, panel, most);
  slicing.cut(1 - minorDim, kRows, most);
  slicing.cut(minorDim, SharedLayout::kMinPanelBytes / elementBytes, most);
  box[minorDim] = std::min(panel, slicing.getPieceLength(minorDim));
  box[1 - minorDim] =
      std::min(BoxSplit::kMaxBoxSide, slicing.getPieceLength(1 - minorDim));
  buffer = SharedLayout::getPanelled(slicing.getSlice().shape, minorDim,
                                     box[minorDim], elementBytes);
}

Coord Staging::getTilePosition(Coord position, int64_t round) const {
  int64_t perCopy = slicing.getNumRounds();
  return getBoxOrigins(shape, getCore(shape))[round / perCopy] +
         slicing.getTilePosition(position, round % perCopy);
}
