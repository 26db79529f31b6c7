//===- Search.h - The points of a schedule's knobs --------------*- C++ -*-===//

#ifndef HEDDLE_TUNING_SEARCH_H
#define HEDDLE_TUNING_SEARCH_H

#include "Tuning/CostModel.h"

namespace heddle {

/// A schedule, and what is left to choose of it for one problem.
struct Space {
  std::string schedule;
  Traits traits;
  /// Each has its preset, or else its default, as its value.
  std::vector<Knob> knobs;
  /// The user's, which no search changes.
  Settings fixed;

  /// Every knob that has a value, before any search.
  Settings getStart() const;
};

struct Point {
  const Space *space;
  Settings knobs;
  double microseconds;
};

/// The points of `spaces` that could fit on `chip`, in the order to try them:
/// by their estimates, but with each tile's best before any tile's third best.
std::vector<Point> rankPoints(const Chip &chip, const LayerSignature &signature,
                              llvm::ArrayRef<Space> spaces);

/// What `auto` takes without compiling: the start, unless the model clearly
/// prefers one of the schedule's smaller tiles. Returns the knobs that differ.
Settings pickTile(const Chip &chip, const LayerSignature &signature,
                  const Space &space);

/// Whether the model clearly prefers the start of `rival` to that of `usual`,
/// with its `tile`.
bool isClearlyFaster(const Chip &chip, const LayerSignature &signature,
                     const Space &rival, const Space &usual, Settings tile);

} // namespace heddle

#endif // HEDDLE_TUNING_SEARCH_H
