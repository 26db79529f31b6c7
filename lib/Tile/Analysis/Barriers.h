//===- Barriers.h - Where a block must meet ---------------------*- C++ -*-===//

#ifndef HEDDLE_TILE_ANALYSIS_BARRIERS_H
#define HEDDLE_TILE_ANALYSIS_BARRIERS_H

#include "Tile/Analysis/LayoutAssignment.h"

namespace heddle {

/// The ops of `kernel` that need a barrier before them. Each is as late as it
/// can be, so that one barrier serves both a wait and the release before it.
/// On AMD's chips, only one before a global access need order global memory.
llvm::DenseSet<mlir::Operation *>
placeBarriers(tile::KernelOp kernel, const LayoutAssignment &layouts);

} // namespace heddle

#endif // HEDDLE_TILE_ANALYSIS_BARRIERS_H
