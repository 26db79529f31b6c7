//===- Scout.h - Where every block of a grid goes ---------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_TIMELINE_SCOUT_H
#define HEDDLE_SIMULATOR_TIMELINE_SCOUT_H

#include "Simulator/Machine/Launch.h"
#include "Simulator/Timeline/Specimen.h"

namespace heddle::sim {

struct Route {
  /// The ops on its longest way. Clusters that agree in this do the same work.
  uint64_t length = 0;
  /// Its accesses of global memory, in order. Each has a hash of its address,
  /// with the number of its buffer from bit kBufferShift up.
  std::vector<uint64_t> reads, writes;

  static constexpr unsigned kBufferShift = 48;
  static constexpr uint64_t kUnknownBuffer = 0x7FFF;
};

/// Tracing all blocks would take as long as running them. This runs one thread
/// of each role instead, and only the ops that its branches and addresses need.
/// Waits end at once, and shared memory reads as zero.
class Scout {
public:
  /// `first` shows which warps go different ways.
  Scout(const Launch &launch, llvm::ArrayRef<Operation> operations,
        const Specimen &first);

  Route follow(uint64_t cluster);
  /// The ops that it has run so far.
  uint64_t getWork() const { return work; }

private:
  uint64_t followThread(uint64_t cluster, unsigned rank, unsigned thread,
                        Route &route);
  void access(const Site &site, uint64_t address, Route &route);
  void execute(const Site &site, Route &route);
  /// The `bytes` at a generic address; null unless it is global or constant.
  const std::byte *find(uint64_t address, uint64_t bytes) const;
  void record(std::vector<uint64_t> &accesses, uint64_t address,
              uint64_t detail = 0) const;

  const Launch &launch;
  const Kernel &kernel;
  /// The ranks and the threads to follow.
  std::vector<std::pair<unsigned, unsigned>> threads;
  /// For each op, the first from there on that is needed.
  std::vector<uint32_t> needed;
  std::vector<Word> frame;
  uint64_t work = 0;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_TIMELINE_SCOUT_H
