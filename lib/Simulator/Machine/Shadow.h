//===- Shadow.h - The history of one piece of memory ------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_SHADOW_H
#define HEDDLE_SIMULATOR_MACHINE_SHADOW_H

#include "Simulator/Machine/Clock.h"

#include <bit>

namespace heddle::sim {

/// Who touched memory, and when. All zeros means nobody.
struct Access {
  uint32_t cluster;
  /// The access is over once this time of `agent` is. Times start at 1.
  uint32_t time;
  uint32_t site : 27;
  uint32_t isWrite : 1;
  uint32_t isAtomic : 1;
  /// Atomic only among the threads of its cluster.
  uint32_t isNarrow : 1;
  /// Made for the whole warp, so that it is no one lane's own.
  uint32_t isWarpWide : 1;
  /// Only started by the thread, which has to wait for it like any other.
  uint32_t isAsync : 1;
  Agent agent;
  uint16_t thread;

  explicit operator bool() const { return time != 0; }
  bool isOwn() const { return !isAsync && !isWarpWide; }
};

/// An access that is being made, with what is known to be over by then.
struct Observer : Access {
  const Times *known;
  /// What the thread's own atomics have told it.
  const Release *heard = nullptr;

  /// A warp runs ldmatrix and stmatrix as one, and so in order.
  bool followsInWarp(const Access &earlier) const {
    return isWarpWide && earlier.isWarpWide && !isAsync && !earlier.isAsync &&
           earlier.thread / 32 == thread / 32 && earlier.site != site;
  }
  /// The order of programs and barriers. It never spans clusters.
  bool followsByBarriers(const Access &earlier) const {
    return earlier.cluster == cluster &&
           (earlier.time <= (*known)[earlier.agent] ||
            (earlier.thread == thread && earlier.isOwn() && !isWarpWide) ||
            followsInWarp(earlier));
  }
  /// The happens-before order.
  bool follows(const Access &earlier) const {
    if (followsByBarriers(earlier))
      return true;
    auto covers = [&](const Release &release) {
      return release.cluster == earlier.cluster &&
             (earlier.time <= (*release.known)[earlier.agent] ||
              (earlier.thread == release.thread && earlier.isOwn() &&
               earlier.time <= release.time));
    };
    return (heard && heard->contains(covers)) ||
           (known->heard && known->heard->contains(covers));
  }
  bool isAtomicWith(const Access &other) const {
    return isAtomic && other.isAtomic &&
           (cluster == other.cluster || (!isNarrow && !other.isNarrow));
  }
  bool racesWith(const Access &earlier) const {
    return earlier && (isWrite || earlier.isWrite) && !isAtomicWith(earlier) &&
           !follows(earlier);
  }
  /// Whether anything that races with `earlier` also races with this.
  bool supersedes(const Access &earlier) const {
    return !earlier ||
           (isAtomic <= earlier.isAtomic && isWrite >= earlier.isWrite &&
            (followsByBarriers(earlier) ||
             (earlier.cluster == cluster && earlier.agent == agent &&
              isWarpWide >= earlier.isWarpWide)));
  }
};

/// A granule's last write, and two reads since. That finds any race where only
/// whole blocks meet, since a write can then follow at most one of two
/// unordered reads. Where fewer threads meet, `moreReads` keeps the others.
struct Shadow {
  Access write;
  /// After an atomic write, these are a plain access and another atomic.
  Access reads[2];

  /// Each records `access`, and returns one that it races with, if any.
  Access addRead(const Observer &access,
                 std::vector<Access> *moreReads = nullptr) {
    Access rival{};
    if (access.racesWith(write))
      rival = write;
    else if (write.isAtomic)
      for (const Access &earlier : reads)
        rival = access.racesWith(earlier) ? earlier : rival;
    if (access.supersedes(reads[0])) {
      reads[0] = access;
    } else if (moreReads && !access.supersedes(reads[1])) {
      // A long list is pruned only each time that it doubles.
      if (size_t size = moreReads->size();
          size < 64 || std::has_single_bit(size))
        std::erase_if(*moreReads, [&](const Access &earlier) {
          return access.supersedes(earlier);
        });
      moreReads->push_back(access);
    } else if (!reads[1] || reads[1].cluster == reads[0].cluster) {
      reads[1] = access;
    }
    return rival;
  }
  /// A write that `changesNothing` does not race with the one before it.
  Access addWrite(const Observer &access,
                  std::vector<Access> *moreReads = nullptr,
                  bool changesNothing = false) {
    Access rival{}, plain{}, peer{};
    auto check = [&](const Access &earlier) {
      if (access.racesWith(earlier))
        rival = earlier;
      // An atomic stands for no plain access before it, nor for its peers.
      else if (access.isAtomic && !access.supersedes(earlier))
        (earlier.isAtomic ? peer : plain) = earlier;
    };
    for (const Access &earlier : reads)
      check(earlier);
    if (moreReads) {
      for (const Access &earlier : *moreReads)
        check(earlier);
      moreReads->clear();
    }
    if (!changesNothing || write.isAsync)
      check(write);
    *this = {access, {plain, peer}};
    return rival;
  }
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_SHADOW_H
