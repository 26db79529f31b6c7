//===- Shadow.h - The history of one piece of memory ------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_SHADOW_H
#define HEDDLE_SIMULATOR_MACHINE_SHADOW_H

#include "Simulator/Machine/Clock.h"

namespace heddle::sim {

/// Who touched memory, and when. All zeros means nobody.
struct Access {
  uint32_t cluster;
  /// The access is over once this time of `agent` is. Times start at 1.
  uint32_t time;
  uint32_t site : 30;
  uint32_t isAtomic : 1;
  /// Made for the whole warp, so that it is no one lane's own.
  uint32_t isWarpWide : 1;
  /// The thread itself, unless it only started an asynchronous operation.
  Agent agent;
  uint16_t thread;

  explicit operator bool() const { return time != 0; }
  bool isAsync() const { return agent != thread; }
};

/// An access that is being made, with what is known to be over by then.
struct Observer : Access {
  const Times *known;

  /// The happens-before order. Nothing orders the clusters of one launch.
  bool follows(const Access &earlier) const {
    return earlier.cluster == cluster &&
           (earlier.time <= (*known)[earlier.agent] ||
            (earlier.agent == thread && !earlier.isWarpWide && !isWarpWide));
  }
  /// Whether anything that follows this also follows `earlier`.
  bool supersedes(const Access &earlier) const {
    return !earlier || follows(earlier) ||
           (earlier.cluster == cluster && earlier.agent == agent &&
            isWarpWide >= earlier.isWarpWide);
  }
};

/// A granule's last write, and two reads since. That finds any race where only
/// whole blocks meet, since a write can then follow at most one of two
/// unordered reads. Where fewer threads meet, `moreReads` keeps the others.
struct Shadow {
  Access write;
  Access reads[2];

  /// Each records `access`, and returns one that it races with, if any.
  Access addRead(const Observer &access,
                 std::vector<Access> *moreReads = nullptr) {
    Access peer =
        reads[1].isAtomic && !access.follows(reads[1]) ? reads[1] : Access{};
    if (access.supersedes(reads[0])) {
      reads[0] = access;
    } else if (moreReads && !access.supersedes(reads[1])) {
      std::erase_if(*moreReads, [&](const Access &earlier) {
        return access.supersedes(earlier);
      });
      moreReads->push_back(access);
    } else if (!reads[1] || reads[1].cluster == reads[0].cluster) {
      reads[1] = access;
    }
    return access.follows(write) ? peer : write;
  }
  Access addWrite(const Observer &access,
                  std::vector<Access> *moreReads = nullptr) {
    // Atomics do not race with each other; one such peer is kept among the
    // reads.
    Access rival{}, peer{};
    auto check = [&](const Access &earlier) {
      if (!earlier || access.follows(earlier))
        return;
      (earlier.isAtomic && access.isAtomic ? peer : rival) = earlier;
    };
    for (const Access &earlier : {reads[0], reads[1], write})
      check(earlier);
    if (moreReads) {
      for (const Access &earlier : *moreReads)
        check(earlier);
      moreReads->clear();
    }
    // An atomic stands for no plain access before it, so one of those stays
    // too.
    Access plain = !access.isAtomic ? Access{}
                   : reads[0]       ? reads[0]
                   : write.isAtomic ? Access{}
                                    : write;
    *this = {access, {plain, peer}};
    return rival;
  }
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_SHADOW_H
