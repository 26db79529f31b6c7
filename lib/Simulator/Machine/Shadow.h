//===- Shadow.h - The history of one piece of memory ------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_SHADOW_H
#define HEDDLE_SIMULATOR_MACHINE_SHADOW_H

#include <cstdint>

namespace heddle::sim {

/// Who touched memory, and when. All zeros means nobody.
struct Access {
  uint32_t block;
  /// One more than the barriers that the block had passed.
  uint32_t epoch;
  uint32_t site;
  uint16_t thread;
  /// Made for the whole warp, so that it is no one lane's own.
  bool isWarpWide;

  explicit operator bool() const { return epoch != 0; }

  /// The happens-before order. Nothing orders the blocks of one launch.
  bool precedes(const Access &later) const {
    return block == later.block &&
           (epoch < later.epoch ||
            (thread == later.thread && !isWarpWide && !later.isWarpWide));
  }
};

/// Enough of a granule's history to find any race on it: the last write, and
/// two reads since. A write can follow at most one of two unordered reads.
struct Shadow {
  Access write;
  Access reads[2];

  /// Each records `access`, and returns one that it races with, if any.
  Access addRead(const Access &access) {
    if (!reads[0] || reads[0].precedes(access))
      reads[0] = access;
    else if (!reads[1] || reads[1].block == reads[0].block)
      reads[1] = access;
    return write.precedes(access) ? Access{} : write;
  }
  Access addWrite(const Access &access) {
    Access rival{};
    for (const Access &earlier : {write, reads[0], reads[1]})
      if (earlier && !earlier.precedes(access))
        rival = earlier;
    *this = {access};
    return rival;
  }
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_SHADOW_H
