//===- Estimator.h - From one multiprocessor to a whole launch --*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_TIMELINE_ESTIMATOR_H
#define HEDDLE_SIMULATOR_TIMELINE_ESTIMATOR_H

#include "Simulator/Machine/Device.h"
#include "Simulator/Timeline/Estimate.h"

namespace heddle::sim {

/// Estimates the launches of one call, in their order.
class Estimator {
public:
  /// Charts have so many `columns`; with 0 there are none.
  Estimator(const Chip &chip, unsigned columns)
      : chip(chip), columns(columns) {}

  /// Leaves memory as it was, and may throw a RunError. Returns about how many
  /// instructions and products' cycles all of the launch's warps take.
  double add(GlobalMemory &memory, const Kernel &kernel,
             const LaunchConfig &config);

  Estimate estimate;

private:
  const Chip &chip;
  unsigned columns;
  /// The buffers that the last launch has left in the cache, by Buffer::number.
  std::vector<uint64_t> warm;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_TIMELINE_ESTIMATOR_H
