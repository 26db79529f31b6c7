//===- Replay.h - Traced warps, through the units of a chip -----*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_TIMELINE_REPLAY_H
#define HEDDLE_SIMULATOR_TIMELINE_REPLAY_H

#include "Simulator/Timeline/Multiprocessor.h"
#include "Simulator/Timeline/Specimen.h"

namespace heddle::sim {

struct ReplayTask {
  const Kernel &kernel;
  llvm::ArrayRef<Operation> operations;
  const Rates &rates;
  Surroundings outside;
  /// The blocks of a cluster, which each have a multiprocessor, and the
  /// clusters that those hold at once.
  unsigned ranks, resident, lanes;
  /// The columns of a chart; 0 for none.
  unsigned columns;
};

struct Replay {
  double cycles = 0;
  /// These are of the first multiprocessor.
  std::array<double, kUnits> busy{};
  std::vector<Stall> stalls;
  std::vector<Chart> charts;
};

/// Runs `clusters` in turn, each as soon as there is room for it.
Replay replay(const ReplayTask &task,
              llvm::ArrayRef<const Specimen *> clusters);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_TIMELINE_REPLAY_H
