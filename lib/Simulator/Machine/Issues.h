//===- Issues.h - Counting instructions and bank conflicts ------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_ISSUES_H
#define HEDDLE_SIMULATOR_MACHINE_ISSUES_H

#include "Simulator/Machine/Kernel.h"
#include "Simulator/Machine/Report.h"
#include "Target/Chip.h"

namespace heddle::sim {

/// Lanes run one at a time here, so this puts their executions of a site back
/// together: the nth of each lane are taken to be one instruction.
class IssueCounter {
public:
  IssueCounter(const Kernel &kernel, const Chip &chip, uint64_t warps);

  /// `sharedAddress` is 0 unless the lane accesses shared memory.
  void addLane(uint32_t site, unsigned thread, uint32_t sharedAddress = 0);
  void addWarps(uint32_t site, uint64_t count, uint64_t conflicts = 0);
  void addBytes(uint32_t site, bool isShared, bool writes, int64_t bytes) {
    moved[site][2 * isShared + writes] += bytes;
  }
  /// Counts what lanes have issued; all of them must have caught up.
  void flush();
  void addTo(Report &report) const;

private:
  /// One site's executions by one warp since the last flush.
  struct Issues {
    std::array<uint32_t, 64> counts{};
    /// An entry per lane for each instruction, if it touches shared memory.
    std::vector<uint32_t> addresses;
    bool isListed = false;
  };

  const Kernel &kernel;
  const Chip &chip;
  uint64_t lanes, warps, bankConflicts = 0;
  std::vector<Issues> issues;
  std::vector<uint32_t> listed;
  /// Per site, the issues that touched global (0) and shared (1) memory.
  std::vector<std::array<uint64_t, 2>> totals;
  /// Per site, the bytes read and written in global, and then shared, memory.
  std::vector<std::array<uint64_t, 4>> moved;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_ISSUES_H
