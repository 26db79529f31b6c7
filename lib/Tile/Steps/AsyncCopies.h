//===- AsyncCopies.h - Copies that are awaited in groups --------*- C++ -*-===//

#ifndef HEDDLE_TILE_STEPS_ASYNCCOPIES_H
#define HEDDLE_TILE_STEPS_ASYNCCOPIES_H

#include "Tile/IR/TileOps.h"
#include "mlir/IR/PatternMatch.h"

namespace heddle {

/// Makes `copies` asynchronous, with one group before each wait. A copy that
/// has an obstacle gets a remark instead. Returns those that it took.
llvm::SmallVector<tile::CopyOp>
makeAsync(mlir::RewriterBase &rewriter, llvm::ArrayRef<tile::CopyOp> copies,
          llvm::function_ref<std::string(tile::CopyOp)> findObstacle);

} // namespace heddle

#endif // HEDDLE_TILE_STEPS_ASYNCCOPIES_H
