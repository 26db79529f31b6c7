//===- Exchange.h - Changing a layout through shared memory -----*- C++ -*-===//

#ifndef HEDDLE_LAYOUT_EXCHANGE_H
#define HEDDLE_LAYOUT_EXCHANGE_H

#include "Layout/SharedAccess.h"
#include "Layout/Slicing.h"

namespace heddle {

/// Takes a tile from any layout to a blocked one, a slice per round.
struct Exchange {
  /// Slices until the scratch space is at most `maxBytes`, or cannot shrink.
  Exchange(const RegisterLayout &source, unsigned minorDim, int64_t width,
           int64_t elementBytes, int64_t maxBytes, Banks banks = Banks::Plain);

  Slicing slicing;
  /// The layouts in which one slice is stored, and then read.
  SharedLayout scratch;
  RegisterLayout read;
  /// The layout of the whole tile afterwards.
  RegisterLayout result;
};

} // namespace heddle

#endif // HEDDLE_LAYOUT_EXCHANGE_H
