//===- WarpRoles.h - Producers, consumers and their registers ---*- C++ -*-===//

#ifndef HEDDLE_TILE_ANALYSIS_WARPROLES_H
#define HEDDLE_TILE_ANALYSIS_WARPROLES_H

#include "Tile/IR/TileOps.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// What a kernel's roles are given.
struct WarpRoles {
  int64_t producerWarps = 1;
  /// Each thread's after setmaxnreg; none where that would gain nothing.
  std::optional<int64_t> consumerRegisters, producerRegisters;
};

/// For `consumers` roles of the kernel's warps, and a producer. Refuses a block
/// that is too large, or leaves an accumulator too few registers.
llvm::Expected<WarpRoles> planWarpRoles(tile::KernelOp kernel, const Chip &chip,
                                        int64_t producerRegisters,
                                        int64_t consumers = 1);

/// Of all its roles.
int64_t countWarps(tile::KernelOp kernel);

} // namespace heddle

#endif // HEDDLE_TILE_ANALYSIS_WARPROLES_H
