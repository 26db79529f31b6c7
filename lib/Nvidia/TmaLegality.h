//===- TmaLegality.h - Which accesses TMA can make --------------*- C++ -*-===//

#ifndef HEDDLE_NVIDIA_TMALEGALITY_H
#define HEDDLE_NVIDIA_TMALEGALITY_H

#include "Layout/Boxes.h"
#include "Tile/IR/TileOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// Where a tensor ends along one dimension of a tile: a sum that is the same
/// for every block and iteration, and so one that the host can compute.
struct TensorExtent {
  /// Whether tiles are always whole, so that the memref's own size will do.
  bool isMemrefSize = false;
  int64_t constant = 0;
  llvm::MapVector<mlir::Value, int64_t> terms;
};

/// Checks that TMA can make `access`, a copy or a store. TMA knows no bounds
/// but its tensor's, so this finds the extents at which the two agree.
llvm::Expected<std::array<TensorExtent, 2>>
findTensorExtents(tile::GlobalAccess access);

/// For each dimension of the tensor map of `access`, fastest first, the
/// memref's dimension. -1 stands for a tile dimension that the memref lacks.
llvm::SmallVector<int64_t> getTensorDims(tile::GlobalAccess access);

/// The boxes of a TMA copy.
BoxSplit splitIntoBoxes(tile::CopyOp copy);

} // namespace heddle

#endif // HEDDLE_NVIDIA_TMALEGALITY_H
