//===- Im2col.h - A view that TMA's im2col mode can read --------*- C++ -*-===//

#ifndef HEDDLE_NVIDIA_IM2COL_H
#define HEDDLE_NVIDIA_IM2COL_H

#include "Tile/IR/TileOps.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// A tile.unfold of an image with its channels last: a row for each pixel of
/// the result, and a column for each tap and channel.
struct Im2col {
  /// One of the image's sides.
  struct Side {
    /// Its size and its stride in the image.
    int64_t size, pitch;
    /// Result `i` and tap `t` read at `first + i * step + t * dilation`.
    int64_t results, step, first = 0, taps = 1, dilation = 0;

    /// How far past the image's end TMA's window of first taps reaches.
    int64_t getOverhang() const {
      return first + (results - 1) * step + 1 - size;
    }
  };

  /// Refuses an access of any other view, or one that TMA cannot make.
  static llvm::Expected<Im2col> match(tile::GlobalAccess access);

  int64_t images, imagePitch, channels;
  /// The outermost first.
  llvm::SmallVector<Side, 3> sides;
};

} // namespace heddle

#endif // HEDDLE_NVIDIA_IM2COL_H
