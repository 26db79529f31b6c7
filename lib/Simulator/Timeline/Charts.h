//===- Charts.h - What a replay has seen, summed up and drawn ---*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_TIMELINE_CHARTS_H
#define HEDDLE_SIMULATOR_TIMELINE_CHARTS_H

#include "Simulator/Machine/Kernel.h"
#include "Simulator/Timeline/Multiprocessor.h"

#include <map>

namespace heddle::sim {

struct History {
  /// The waits that take a noticeable share of `warpCycles`.
  std::vector<Stall> listStalls() const;
  /// The whole time, and a few trips round the busiest loop.
  std::vector<Chart> draw(const Multiprocessor &units, double end,
                          unsigned columns) const;

  /// The warps of the first partition, by seat and number.
  std::map<std::pair<unsigned, unsigned>, std::vector<Span>> warps;
  /// When the first warp ended each trip.
  std::vector<double> trips;
  /// The cycles of the warps that compute: in all, and in each wait. A wait for
  /// a register has no site.
  double warpCycles = 0;
  std::map<std::pair<Activity, const Site *>, double> stalls;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_TIMELINE_CHARTS_H
