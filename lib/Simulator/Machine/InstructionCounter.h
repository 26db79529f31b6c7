//===- InstructionCounter.h - Counting instructions and bank conflicts -*- C++
//-*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_INSTRUCTIONCOUNTER_H
#define HEDDLE_SIMULATOR_MACHINE_INSTRUCTIONCOUNTER_H

#include "Simulator/Machine/Kernel.h"
#include "Simulator/Machine/Report.h"
#include "Simulator/Machine/Trace.h"
#include "Target/Chip.h"

namespace heddle::sim {

/// The one or two sectors of a launch's buffer that an access touches.
struct Sectors {
  static constexpr uint64_t kBytes = 32, kLineBytes = 128;
  static constexpr unsigned kRegionShift = 40;

  Sectors(uint64_t region, uint64_t offset, uint64_t bytes)
      : first(region << kRegionShift | offset / kBytes),
        hasSecond(offset % kBytes + bytes > kBytes) {}

  uint64_t first : 63;
  uint64_t hasSecond : 1;
};

/// Lanes run one at a time here, so this puts their executions of a site back
/// together: the nth of each lane are taken to be one instruction.
class InstructionCounter {
public:
  InstructionCounter(const Kernel &kernel, const Chip &chip, uint64_t warps);

  /// `sharedAddress` is 0 unless the lane accesses shared memory.
  void addLane(uint32_t site, unsigned thread, uint32_t sharedAddress = 0,
               std::optional<Sectors> sectors = {});
  /// Adds to a request that is made all at once, such as a copy engine's.
  void addToRequest(std::optional<Sectors> sectors);
  /// Each ends one that `thread` has made: for its warp, or as a bulk copy.
  void endAccess(uint32_t site, unsigned thread, bool reads, bool writes);
  void endCopy(unsigned thread, bool reads, bool writes);
  void addWarps(uint32_t site, uint64_t count) { totals[site][0] += count; }
  /// One access of shared memory by the warp of `thread`.
  void addSharedAccess(uint32_t site, unsigned thread, uint64_t bytes,
                       uint64_t conflicts);
  void addBytes(uint32_t site, bool isShared, bool writes, int64_t bytes) {
    moved[site][2 * isShared + writes] += bytes;
  }
  /// Counts what lanes have issued; all of them must have caught up.
  void flush();
  /// `buffers` has the number of each of the launch's.
  void addTo(Report &report, llvm::ArrayRef<uint64_t> buffers) const;

  /// If set, it is told what each warp asks of memory.
  Trace *trace = nullptr;

private:
  /// One site's executions by one warp since the last flush.
  struct Executions {
    std::array<uint32_t, 64> counts{};
    /// An entry per lane for each instruction, if it touches shared memory.
    std::vector<uint32_t> addresses;
    /// For each lane, the sectors that it has touched, in turn.
    std::vector<std::vector<Sectors>> sectors;
    bool isListed = false;
  };
  void countSectors(uint32_t key);
  /// Leaves the request's sectors sorted, each once.
  void countRequest(bool reads, bool writes);

  const Kernel &kernel;
  const Chip &chip;
  uint64_t lanes, warps, bankConflicts = 0;
  std::vector<Executions> executions;
  std::vector<uint32_t> listed;
  /// Per site, the issues that touched global (0) and shared (1) memory.
  std::vector<std::array<uint64_t, 2>> totals;
  /// Per site, the bytes read and written in global, and then shared, memory.
  std::vector<std::array<uint64_t, 4>> moved;
  std::vector<uint64_t> request;
  /// For each of the launch's buffers.
  std::vector<BufferTraffic> traffic;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_INSTRUCTIONCOUNTER_H
