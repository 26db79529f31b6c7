//===- Slicing.h - A tile in registers, a slice at a time -------*- C++ -*-===//

#ifndef HEDDLE_LAYOUT_SLICING_H
#define HEDDLE_LAYOUT_SLICING_H

#include "Layout/RegisterLayout.h"

namespace heddle {

/// Divides a tile into equal slices, one per round, so that it can pass through
/// far less shared memory than it would fill.
///
/// The bits of a position that name its round are register bits. So every
/// thread works in every round, on registers known at compile time.
class Slicing {
public:
  explicit Slicing(const RegisterLayout &tile) : tile(tile), slice(tile) {}

  /// Halves the slice by the highest register bits along `dim`, of `least` or
  /// more and not `kept`, until it has at most `maxElements`.
  void cut(unsigned dim, int64_t least, int64_t maxElements, uint32_t kept = 0);

  /// The layout of one slice, whose positions are the tile's closed up.
  const RegisterLayout &getSlice() const { return slice; }
  int64_t getNumRounds() const { return 1 << rounds.getNumBits(); }
  /// The position in the tile of `position` in the slice of `round`.
  Coord getTilePosition(Coord position, int64_t round) const;
  /// The length along `dim` of the pieces that stay together.
  int64_t getPieceLength(unsigned dim) const;
  /// The layout of the whole tile, if each slice is held in `layout`.
  RegisterLayout join(const RegisterLayout &layout) const;

private:
  RegisterLayout tile, slice;
  LinearMap rounds;
};

} // namespace heddle

#endif // HEDDLE_LAYOUT_SLICING_H
