//===- Block.h - Running the threads of one block ---------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_BLOCK_H
#define HEDDLE_SIMULATOR_MACHINE_BLOCK_H

#include "Simulator/Machine/Fiber.h"
#include "Simulator/Machine/Kernel.h"
#include "Simulator/Machine/MatrixUnit.h"
#include "Simulator/Machine/Report.h"
#include "Simulator/Machine/Shadow.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <deque>
#include <set>

namespace heddle::sim {

/// A buffer that a launch was given.
struct Region {
  Buffer *buffer;
  /// A Shadow per granule; null if the kernel cannot write the buffer.
  std::unique_ptr<Pages> shadow;
};

/// What the blocks of one launch share.
struct Launch {
  const Kernel &kernel;
  Dim3 grid, block;
  uint64_t dynamicSharedBytes;
  const uint64_t *arguments;
  uint64_t lanesPerWarp;
  std::vector<Region> regions;
  /// Each guards the shadows of the pages that hash to it.
  std::array<std::atomic_flag, 1024> locks;
};

/// The registers that tell a thread where it is.
enum class Special : uint8_t { ThreadId, BlockId, BlockSize, GridSize, LaneId };

/// Runs one block at a time. Its threads are fibers, each running until it has
/// to meet others. That order finds no race and hides none: races are judged by
/// happens-before.
class Block {
public:
  explicit Block(Launch &launch);

  void run(uint64_t index);
  /// Covers every block run so far.
  Report takeReport();

  /// The block that is running on this host thread.
  static Block &getCurrent();

  // What the running thread's code calls.
  uint32_t readSpecial(Special special, unsigned dim) const;
  /// Checks a load or store, and returns where to make it.
  std::byte *access(uint32_t site, uint64_t address);
  void copyAsync(uint32_t site, uint64_t to, uint64_t from, uint32_t fromBytes);
  void commitGroup(uint32_t site);
  void waitForGroups(uint32_t site);
  void meetBlock(uint32_t site);
  /// `registers` holds the instruction's operands, and gets its results.
  void meetWarp(uint32_t site, std::byte *registers);

private:
  struct AsyncCopy {
    uint32_t site, fromBytes;
    uint64_t to, from;
    uint64_t group;
    /// The source when the copy was issued.
    std::array<std::byte, 16> data;
  };
  struct Thread {
    Fiber fiber;
    enum class State : uint8_t { Ready, AtWarp, AtBarrier, Exited } state;
    uint32_t site;
    std::deque<AsyncCopy> copies;
    uint64_t committedGroups;
  };
  struct Warp {
    uint32_t arrivals = 0;
    LanePointers registers;
  };
  /// One site's executions by one warp since the last barrier. The nth of each
  /// lane are taken to be one instruction.
  struct Issues {
    std::array<uint32_t, 64> counts{};
    /// An entry per lane for each instruction, if it touches shared memory.
    std::vector<uint32_t> addresses;
    bool isListed = false;
  };
  struct SharedMemory {
    uint64_t address;
    std::vector<std::byte> data;
    std::vector<Shadow> shadow;
    /// Whether an asynchronous copy has yet to land in each granule.
    std::vector<uint8_t> isPending;
  };
  enum class Touch : uint8_t { Read, Write, BeginCopy, EndCopy };

  // Block.cpp
  static void runThread();
  void suspend(Thread::State state, uint32_t site);
  void runWarpInstruction(uint32_t site, Warp &warp);
  void reportDivergence();
  void noteIssue(uint32_t site, uint32_t sharedAddress = 0);
  void countIssues();
  void report(HazardKind kind, uint32_t site, unsigned thread,
              llvm::function_ref<std::string()> describe);
  std::string describeThread(uint64_t block, unsigned thread) const;

  // BlockMemory.cpp
  Access makeAccess(uint32_t site, unsigned thread) const;
  std::byte *touchShared(const Access &access, uint64_t address, Touch touch);
  std::byte *touchGlobal(const Access &access, uint64_t address, uint32_t bytes,
                         bool writes);
  bool checkAlignment(const Access &access, const char *memory,
                      uint64_t address, uint64_t offset);
  void reportRace(const Access &access, const Access &rival, bool writes,
                  const std::string &place);
  std::byte *getScratch(uint32_t bytes);

  Launch &launch;
  const Kernel &kernel;
  uint64_t index = 0;
  uint32_t epoch = 0;
  unsigned running = 0, barrierArrivals = 0;
  Fiber host;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::vector<unsigned> ready;
  std::vector<SharedMemory> shared;
  /// Where an access that is out of bounds goes instead.
  std::vector<std::max_align_t> scratch;

  std::vector<Issues> issues;
  std::vector<uint32_t> listedIssues;
  /// Per site, the issues that touched global (0) and shared (1) memory.
  std::vector<std::array<uint64_t, 2>> issueTotals;
  std::set<std::pair<HazardKind, uint32_t>> reported;
  Report findings;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_BLOCK_H
