//===- Occupancy.h - How many blocks run at once ----------------*- C++ -*-===//

#ifndef HEDDLE_TARGET_OCCUPANCY_H
#define HEDDLE_TARGET_OCCUPANCY_H

#include "Target/Chip.h"

namespace heddle {

/// What one block of a kernel takes.
struct Footprint {
  int64_t threads = 0;
  /// For each thread.
  int64_t registers = 0;
  int64_t sharedBytes = 0;
};

/// What one multiprocessor holds at once.
struct Occupancy {
  int64_t blocks, warps, mostWarps;
  /// "registers", "shared memory", "threads" or "blocks".
  llvm::StringRef limit;
};

Occupancy getOccupancy(const Chip &chip, Footprint footprint);

} // namespace heddle

#endif // HEDDLE_TARGET_OCCUPANCY_H
