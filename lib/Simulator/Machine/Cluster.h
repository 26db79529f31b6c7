//===- Cluster.h - Running the threads of one cluster -----------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_CLUSTER_H
#define HEDDLE_SIMULATOR_MACHINE_CLUSTER_H

#include "Simulator/Machine/Issues.h"
#include "Simulator/Machine/MatrixUnit.h"
#include "Simulator/Machine/State.h"
#include "Simulator/Machine/TensorMap.h"
#include "llvm/ADT/Twine.h"

#include <atomic>
#include <set>

namespace heddle::sim {

/// A buffer that a launch was given.
struct Region {
  Buffer *buffer;
  /// A Shadow per granule; null if the kernel cannot write the buffer.
  std::unique_ptr<Pages> shadow;
};

/// What the clusters of one launch share.
struct Launch {
  const Chip &chip;
  const Kernel &kernel;
  Dim3 grid, cluster, block;
  uint64_t dynamicSharedBytes;
  const uint64_t *arguments;
  uint64_t lanesPerWarp;
  std::vector<Region> regions;
  /// Each guards the shadows of the pages that hash to it.
  std::array<std::atomic_flag, 1024> locks;

  Dim3 getClusterGrid() const {
    return {grid[0] / cluster[0], grid[1] / cluster[1], grid[2] / cluster[2]};
  }
};

/// The registers that tell a thread where it is.
enum class Special : uint8_t {
  ThreadId,
  BlockId,
  BlockSize,
  GridSize,
  LaneId,
  BlockInCluster,
  ClusterSize,
  ClusterId,
  RankInCluster,
  ClusterCount,
  BlocksPerCluster,
  WarpId,
  WarpSize
};

/// Runs one cluster at a time; without clusters, that is one block. Its threads
/// are fibers, each running until it has to wait. That order finds no race and
/// hides none: races are judged by happens-before.
class Cluster {
public:
  explicit Cluster(Launch &launch);

  void run(uint64_t index);
  /// Covers every cluster run so far.
  Report takeReport();

  /// The cluster that is running on this host thread.
  static Cluster &getCurrent();

  // What the running thread's code calls.
  uint32_t readSpecial(Special special, unsigned dim) const;
  /// Checks a load or store, and returns where to make it.
  std::byte *access(uint32_t site, uint64_t address);
  void copyAsync(uint32_t site, uint64_t to, uint64_t from, uint32_t fromBytes);
  uint64_t makeBuffer(uint64_t base, uint64_t bytes);
  std::byte *accessBuffer(uint32_t site, uint64_t pointer,
                          uint32_t uncheckedOffset);
  /// `to` is where the wave's first lane writes.
  void loadToShared(uint32_t site, uint64_t to, uint64_t from, bool isBuffer);
  /// Any other instruction. `operands` gets its results.
  void execute(uint32_t site, std::byte *operands);

private:
  using Words = const uint64_t *;
  using Describe = llvm::function_ref<std::string()>;
  enum class Touch : uint8_t { Read, Write, BeginCopy, EndCopy, Mbarrier };

  // Threads are numbered through the cluster, each block from a multiple of a
  // warpgroup.
  unsigned getRank(unsigned thread) const { return thread / blockStride; }
  ThreadState &self() { return threads[running]; }
  BlockState &getOwnBlock() { return blocks[runningRank]; }
  Agent addAgent();

  // Cluster.cpp: scheduling
  static void runThread();
  void exitThread();
  void reset();
  void suspend();
  /// Lets every other thread that is ready run first.
  void yield();
  void wake(std::vector<unsigned> &waiters);
  /// Waits for the rest of an aligned group of `size` threads. The last to come
  /// gets true instead, does the work, and calls leave.
  bool meet(uint32_t &arrivals, unsigned size);
  void leave(unsigned size);
  void release(Arrivals &arrivals);
  void meetWarp(uint32_t site);
  void copyMatrices(uint32_t site, const LanePointers &registers);

  // Lanes.cpp
  void meetLanes(uint32_t site);

  // Fragments.cpp
  void copyFragment(uint32_t site, const LanePointers &registers);

  // Printing.cpp
  void print(uint32_t site, const std::byte *arguments);
  void failAssertion(uint32_t site);

  // Barriers.cpp
  void arriveAtBarrier(uint32_t site, uint64_t id, uint64_t count, bool waits);
  void arriveAtCluster(uint32_t site);
  void waitForCluster(uint32_t site);
  void initMbarrier(uint32_t site, uint64_t address, int64_t count);
  void invalidateMbarrier(uint32_t site, uint64_t address);
  Mbarrier *findMbarrier(uint32_t site, unsigned rank, uint64_t address);
  /// Returns the phase that it arrives in.
  uint64_t arriveAtMbarrier(uint32_t site, Words words);
  void completeIfReady(Mbarrier &barrier);
  void waitForMbarrier(uint32_t site, uint64_t address, uint32_t parity);
  bool testMbarrier(uint32_t site, uint64_t address, uint32_t parity);
  void changeRegisters(uint32_t site);

  // AsyncProxy.cpp
  const TensorMap *checkBox(uint32_t site, Words words, Words coordinates);
  void loadTensor(uint32_t site, Words words);
  void storeTensor(uint32_t site, Words words);
  void waitForBulkGroups(uint32_t site);
  void issueWgmma(uint32_t site);
  void waitForWgmmas(uint32_t site);
  void touchAccumulator(uint32_t site);
  void checkProxyFence(const Observer &async, const Access &earlier,
                       uint64_t offset, bool overwrites);
  /// TMA may overwrite only what threads have read before a fence.
  void checkRefill(const Observer &write, const Shadow &shadow,
                   const std::vector<Access> *moreReads, uint64_t offset);

  // Memory.cpp
  Observer makeAccess(uint32_t site, unsigned thread) const;
  /// Splits off the rank of a shared address, which is the own one by default.
  unsigned takeRank(uint32_t site, uint64_t &address);
  std::byte *touchShared(const Observer &access, unsigned rank,
                         uint64_t address, Touch touch);
  std::byte *touchGlobal(const Observer &access, uint64_t address,
                         uint32_t bytes, bool writes);
  /// In whichever memory `address` is.
  std::byte *touchEither(const Observer &access, uint64_t address, bool writes);
  bool checkAlignment(const Access &access, const char *memory,
                      uint64_t address, uint64_t offset, uint64_t bytes);
  void watchForSpinning(uint32_t site, uint64_t address, const std::byte *held);
  void waitForCopies(uint32_t site);
  std::byte *getScratch(uint32_t bytes);
  void countMemoryInstruction(bool writes);

  // Buffers.cpp
  /// Returns the address, and how many of `bytes` there are in range.
  std::pair<uint64_t, uint32_t> resolveBuffer(uint32_t site, uint64_t pointer,
                                              uint32_t bytes);

  // Findings.cpp
  void report(HazardKind kind, uint32_t site, unsigned thread,
              Describe describe);
  void reportIllegal(uint32_t site, const llvm::Twine &what);
  void reportRace(const Access &access, const Access &rival, bool writes,
                  bool isShared, Describe describePlace);
  void reportStalls();
  void reportDivergence(unsigned stuck, unsigned groupSize);
  void reportEarlyExits();
  Dim3 getBlockId(uint64_t cluster, unsigned rank) const;
  std::string describeBlock(uint64_t cluster, unsigned rank) const;
  std::string describeThread(uint64_t cluster, unsigned thread) const;
  std::string describeWait(unsigned thread) const;
  const Mbarrier *getAwaitedMbarrier(unsigned thread) const;
  uint64_t getSharedOffset(uint64_t address) const;

  Launch &launch;
  const Kernel &kernel;
  unsigned blockThreads, blockStride;
  uint64_t index = 0;
  unsigned running = 0, runningRank = 0, agents = 0;
  /// The atomics in a row, of any thread, that have found nothing new.
  uint64_t idleAtomics = 0;
  Fiber host;
  std::vector<Fiber> fibers;
  std::deque<unsigned> ready;

  std::vector<ThreadState> threads;
  std::vector<uint32_t> warpArrivals;
  std::vector<WarpgroupState> warpgroups;
  std::vector<BlockState> blocks;
  BarrierState clusterBarrier;
  /// For each block, each variable.
  std::vector<std::vector<SharedMemory>> shared;
  /// Each raw buffer's base and range, and the reverse.
  std::vector<std::pair<uint64_t, uint32_t>> rawBuffers;
  std::map<std::pair<uint64_t, uint32_t>, uint64_t> bufferNumbers;
  /// Where an access that is out of bounds goes instead.
  std::vector<std::max_align_t> scratch;

  IssueCounter issues;
  std::set<std::pair<HazardKind, uint32_t>> reported;
  Report findings;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_CLUSTER_H
