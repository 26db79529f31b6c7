//===- WarpRoles.h - Producers, consumers and their registers ---*- C++ -*-===//

#ifndef HEDDLE_TILE_ANALYSIS_WARPROLES_H
#define HEDDLE_TILE_ANALYSIS_WARPROLES_H

#include "Tile/IR/TileOps.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// The warps of a block. Those that compute come first, so that their layouts
/// are the same with and without a producer.
struct WarpRoles {
  int64_t consumers = 0, producers = 0;
  /// Each thread's after setmaxnreg; 0 where that would gain nothing.
  int64_t consumerRegisters = 0, producerRegisters = 0;

  int64_t getNumWarps() const { return consumers + producers; }
};

/// Without `producerRegisters` there is no producer. Refuses a block that is
/// too large, or leaves an accumulator too few registers.
llvm::Expected<WarpRoles>
planWarpRoles(tile::KernelOp kernel, const Chip &chip,
              std::optional<int64_t> producerRegisters);

} // namespace heddle

#endif // HEDDLE_TILE_ANALYSIS_WARPROLES_H
