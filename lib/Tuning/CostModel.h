//===- CostModel.h - How long a kernel might take ---------------*- C++ -*-===//
//
// An estimate to rank candidates by, and never a timing. docs/tuning.md gives
// its terms.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_TUNING_COSTMODEL_H
#define HEDDLE_TUNING_COSTMODEL_H

#include "Catalog/Catalog.h"
#include "Target/Occupancy.h"

namespace heddle {

/// What the compiler reports of a kernel, in place of the model's guesses.
struct Usage : Footprint {
  int64_t stackBytes = 0;
};

struct Estimate {
  double microseconds;
  int64_t blocks, waves;
  /// The blocks that share each K.
  int64_t parts;
  /// The largest term: "math", "shared memory", "L2", "latency" or "memory".
  llvm::StringRef bound;
};

/// The knobs that the model reads. It is blind to any other.
constexpr std::array<llvm::StringRef, 7> kModelledKnobs = {
    "tile_m", "tile_n", "tile_k", "warps", "stages", "cluster", "parts"};

/// None if a block would not fit on `chip`. `knobs` has the defaults too.
std::optional<Estimate> estimateTime(const Chip &chip,
                                     const LayerSignature &signature,
                                     const Traits &traits,
                                     const Settings &knobs,
                                     std::optional<Usage> usage = std::nullopt);

} // namespace heddle

#endif // HEDDLE_TUNING_COSTMODEL_H
