//===- Exchange.h - Changing a layout through shared memory -----*- C++ -*-===//

#ifndef HEDDLE_LAYOUT_EXCHANGE_H
#define HEDDLE_LAYOUT_EXCHANGE_H

#include "Layout/SharedAccess.h"

namespace heddle {

/// Takes a tile from any layout to a blocked one, a slice per round, so that
/// the scratch space can be far smaller than the tile.
///
/// The bits of a position that name its round are register bits on both sides.
/// So every thread works in every round, on registers known at compile time.
class Exchange {
public:
  /// Slices until the scratch space is at most `maxBytes`, or cannot shrink.
  Exchange(const RegisterLayout &source, unsigned minorDim, int64_t width,
           int64_t elementBytes, int64_t maxBytes);

  int64_t getNumRounds() const { return 1 << rounds.getNumBits(); }
  /// The position in the tile of `position` in the slice of `round`.
  Coord getTilePosition(Coord position, int64_t round) const;

  /// The layout of the whole tile afterwards.
  RegisterLayout result;
  /// The layouts in which one slice is written, stored and read.
  RegisterLayout written;
  SharedLayout scratch;
  RegisterLayout read;

private:
  LinearMap rounds;
};

} // namespace heddle

#endif // HEDDLE_LAYOUT_EXCHANGE_H
