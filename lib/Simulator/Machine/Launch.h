//===- Launch.h - What the clusters of one launch share ---------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_LAUNCH_H
#define HEDDLE_SIMULATOR_MACHINE_LAUNCH_H

#include "Simulator/Machine/GlobalMemory.h"
#include "Simulator/Machine/Kernel.h"
#include "Simulator/Machine/Shadow.h"
#include "Target/Chip.h"
#include "llvm/ADT/DenseMap.h"

#include <atomic>
#include <deque>

namespace heddle::sim {

/// A buffer that a launch was given.
struct Region {
  Buffer *buffer;
  /// A Shadow per granule; null if the kernel cannot write the buffer.
  std::unique_ptr<Pages> shadow;
};

struct Launch {
  const Chip &chip;
  const Kernel &kernel;
  Dim3 grid, cluster, block;
  uint64_t dynamicSharedBytes;
  std::vector<std::byte> constants;
  uint64_t lanesPerWarp;
  std::vector<Region> regions;
  /// Each guards the shadows of the pages that hash to it.
  std::array<std::atomic_flag, 1024> locks;
  /// Once a loop is endless, no more clusters start: each might take as long.
  std::atomic<bool> hasEndlessLoop = false;

  // The rest is for kernels with atomics, which run on one host thread.
  std::deque<Release> releases = std::deque<Release>(1);
  /// What has been released at an address, for the device or a part of it.
  llvm::DenseMap<std::pair<const std::byte *, uint64_t>, const Release *>
      released{0};
  llvm::DenseMap<const Shadow *, std::vector<Access>> moreReads{0};
  /// The work since an atomic last found anything new.
  uint64_t idleWork = 0;

  /// A dry run is only for its trace. It multiplies no matrices, looks for no
  /// races, and keeps here the bytes that it overwrites.
  bool isDry = false;
  std::vector<std::pair<std::byte *, std::byte>> overwritten;

  Dim3 getClusterGrid() const {
    return {grid[0] / cluster[0], grid[1] / cluster[1], grid[2] / cluster[2]};
  }
  Dim3 getBlockId(uint64_t index, unsigned rank) const;
  /// Any but the clock, for `thread` of a block of the cluster `index`.
  uint32_t readSpecial(Special special, unsigned dim, uint64_t index,
                       unsigned rank, unsigned thread) const;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_LAUNCH_H
