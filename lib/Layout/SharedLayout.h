//===- SharedLayout.h - Where an element lies in shared memory --*- C++ -*-===//

#ifndef HEDDLE_LAYOUT_SHAREDLAYOUT_H
#define HEDDLE_LAYOUT_SHAREDLAYOUT_H

#include "Layout/Coord.h"
#include "Layout/LinearMap.h"

namespace heddle {

/// Maps a position in a tile to an element offset in shared memory.
///
/// The core is stored with `minorDim` contiguous, and then swizzled: offset x
/// moves to x ^ swizzle(x). Each basis of `swizzle` holds only bits below its
/// own, which makes that a permutation. Copies of the core follow one another.
/// In place of a swizzle, each row of the core may have `padding` after it.
///
/// TMA and wgmma take only panelled layouts. There the tile is first cut into
/// panels, `panel` elements along `minorDim` and whole along the other, which
/// follow one another; the above then holds of each panel.
struct SharedLayout {
  Coord shape;
  unsigned minorDim = 1;
  LinearMap swizzle;
  int64_t panel = 0;
  int64_t padding = 0;

  /// A panel is 16, 32, 64 or 128 bytes wide, and a multiple of 8 rows long.
  static constexpr int64_t kMinPanelBytes = 16, kMaxPanelBytes = 128;
  static constexpr int64_t kPanelRows = 8;
  /// Where the hardware's swizzle repeats, at the latest.
  static constexpr int64_t kPanelAlignment = kPanelRows * kMaxPanelBytes;

  /// Has the hardware's swizzle, whose span is the panel's width.
  static SharedLayout getPanelled(Coord shape, unsigned minorDim, int64_t panel,
                                  int64_t elementBytes);
  /// The widest panel of at most `maxBytes` that divides `extent`; 0 if none.
  static int64_t getWidestPanel(int64_t extent, int64_t elementBytes,
                                int64_t maxBytes = kMaxPanelBytes);

  /// The part of the tile on which offsets are linear.
  Coord getLinearShape() const;
  /// The map from packed positions to offsets within that part, before any
  /// padding.
  LinearMap getCoreMap() const;
  /// Its inverse.
  LinearMap getPositionMap() const;
  /// The elements from one panel to the next.
  int64_t getPanelStride() const { return panel * shape[1 - minorDim]; }
  int64_t getOffset(Coord position) const;
  /// The elements that the tile takes up.
  int64_t getSize() const { return pad(shape.product()); }
  int64_t pad(int64_t offset) const {
    return offset + offset / getCore(shape)[minorDim] * padding;
  }

  /// The span of a panelled layout's swizzle; the narrowest panel has none.
  int64_t getSwizzleBytes(int64_t elementBytes) const {
    return panel * elementBytes > kMinPanelBytes ? panel * elementBytes : 0;
  }
  /// The wgmma descriptor of a panelled operand at address 0, whose K runs
  /// along `depthDim`. Adding an offset in units of 16 bytes moves it.
  uint64_t getMatrixDescriptor(unsigned depthDim, int64_t elementBytes) const;

  /// Whether `swizzle` obeys the rule above.
  bool isPermutation() const;
};

} // namespace heddle

#endif // HEDDLE_LAYOUT_SHAREDLAYOUT_H
