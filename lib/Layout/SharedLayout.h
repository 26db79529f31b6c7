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
struct SharedLayout {
  Coord shape;
  unsigned minorDim = 1;
  LinearMap swizzle;

  /// The map from packed positions within the core to offsets.
  LinearMap getCoreMap() const;
  int64_t getOffset(Coord position) const;
  /// Whether `swizzle` obeys the rule above.
  bool isPermutation() const;
};

} // namespace heddle

#endif // HEDDLE_LAYOUT_SHAREDLAYOUT_H
