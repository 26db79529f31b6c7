//===- Boxes.h - A tile as the boxes that TMA moves -------------*- C++ -*-===//

#ifndef HEDDLE_LAYOUT_BOXES_H
#define HEDDLE_LAYOUT_BOXES_H

#include "Layout/SharedLayout.h"
#include "Layout/Slicing.h"

#include <optional>

namespace heddle {

/// How `blocks` blocks share the loading of a panelled tile, in equal boxes.
struct BoxSplit {
  static constexpr int64_t kMaxBoxSide = 256;

  /// Fails if the tile cannot be shared evenly. With `maySpanPanels`, a box may
  /// be several panels wide, which takes one more dimension of a tensor map.
  static std::optional<BoxSplit> get(const SharedLayout &layout, int64_t blocks,
                                     bool maySpanPanels = false);

  Coord box;
  /// The first block's boxes.
  llvm::SmallVector<Coord> origins;
  /// From one block's boxes to the next's.
  Coord step;
};

/// Takes a tile from registers to TMA, through two buffers that take turns.
/// The tile's core is at least 8 rows of 16 bytes.
struct Staging {
  static constexpr int64_t kBuffers = 2;

  /// Slices until the buffers are at most `maxBytes`, or cannot shrink.
  Staging(const RegisterLayout &source, unsigned minorDim, int64_t elementBytes,
          int64_t maxBytes);

  int64_t getNumRounds() const {
    return shape.product() / buffer.shape.product();
  }
  /// The position in the tile of `position` in the buffer of `round`.
  Coord getTilePosition(Coord position, int64_t round) const;

  Coord shape;
  /// Of the tile's core; each copy of that takes rounds of its own.
  Slicing slicing;
  SharedLayout buffer;
  Coord box;
};

/// The origins of the boxes that fill `shape`.
llvm::SmallVector<Coord> getBoxOrigins(Coord shape, Coord box);

} // namespace heddle

#endif // HEDDLE_LAYOUT_BOXES_H
