//===- Device.h - Running the blocks of a launch ----------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_DEVICE_H
#define HEDDLE_SIMULATOR_MACHINE_DEVICE_H

#include "Simulator/Machine/GlobalMemory.h"
#include "Simulator/Machine/Kernel.h"
#include "Simulator/Machine/Report.h"
#include "Target/Chip.h"

namespace heddle::sim {

struct LaunchConfig {
  Dim3 grid, block;
  uint64_t dynamicSharedBytes;
  /// The address of each parameter's value, as a driver takes them.
  const void *const *parameters;
  /// Ones, unless the launch asks for clusters.
  Dim3 cluster = {1, 1, 1};
  /// Whether to use one host thread, so that even a race is told the same way.
  bool isSerial = false;
};

struct Sampling {
  /// Below 1, only about this share of the blocks run, and buffers record which
  /// bytes were written.
  double share = 1;
  /// Whether to take more from the grid's ends, where any order of tiles has
  /// its first and last.
  bool seeksEnds = false;
  /// Whether the first and the last are enough.
  bool isLeast = false;
};

/// Runs `kernel` on a pool of host threads. It may throw a RunError.
Report launch(const Chip &chip, GlobalMemory &memory, const Kernel &kernel,
              const LaunchConfig &config, Sampling sampling = {});

struct Launch;
class Trace;

// These throw a RunError if the launch is illegal, or the cluster does not end.
std::unique_ptr<Launch> prepareDryRun(const Chip &chip, GlobalMemory &memory,
                                      const Kernel &kernel,
                                      const LaunchConfig &config);
/// Runs one cluster, and any that it waits for. Memory ends as it began.
Trace traceCluster(Launch &launch, uint64_t index);

/// A sample of `total` block indices, in order: the first and last few,
/// which hold opposite corners and so meet all four edges, and a spread
/// between.
std::vector<uint64_t> sampleBlocks(uint64_t total, Sampling sampling);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_DEVICE_H
