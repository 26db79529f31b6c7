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
  const uint64_t *arguments;
  /// Ones, unless the launch asks for clusters.
  Dim3 cluster = {1, 1, 1};
  /// Whether to use one host thread, so that even a race is told the same way.
  bool isSerial = false;
};

/// Runs `kernel` on a pool of host threads. With a `share` below 1, only about
/// that share of the blocks run, and buffers record which bytes were written.
Report launch(const Chip &chip, GlobalMemory &memory, const Kernel &kernel,
              const LaunchConfig &config, double share);

/// About `share` of `total` block indices, in order: the first and last few,
/// which hold opposite corners and so meet all four edges, and a spread
/// between.
std::vector<uint64_t> sampleBlocks(uint64_t total, double share);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_DEVICE_H
