//===- Cache.h - What the blocks of a grid find in a cache ------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_TIMELINE_CACHE_H
#define HEDDLE_SIMULATOR_TIMELINE_CACHE_H

#include "Simulator/Timeline/Scout.h"

namespace heddle::sim {

/// The bytes that one access of a route stands for: what all of a cluster's
/// warps touch there. They are by buffer.
struct AccessSizes {
  /// Learns from a cluster that has been both traced and scouted.
  void add(const Specimen &specimen, const Route &route);

  std::map<uint64_t, double> read, written;
};

struct Misses {
  /// What the routes read and write, what they fetch, and what they read before
  /// any earlier wave has.
  double read = 0, written = 0, fetched = 0, cold = 0;
};

/// Runs `routes`, `wave` of them at a time and in step, past caches that drop
/// what has been unused longest. Each of `caches` gets every so manyth route.
/// The `warm` buffers are there from the start.
Misses simulateCache(llvm::ArrayRef<Route> routes, const AccessSizes &sizes,
                     uint64_t wave, double capacity, unsigned caches,
                     llvm::ArrayRef<uint64_t> warm);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_TIMELINE_CACHE_H
