//===- NewKernel.h - Putting a tile kernel in place of linalg ---*- C++ -*-===//

#ifndef HEDDLE_LINALG_NEWKERNEL_H
#define HEDDLE_LINALG_NEWKERNEL_H

#include "Tile/IR/TileOps.h"

#include "mlir/IR/PatternMatch.h"

namespace heddle {

/// Refuses a shape that no tile can have.
llvm::Error checkTileShape(mlir::Operation *op, Coord shape);

/// A kernel with no grid or body yet, named for the function around `op`.
mlir::OwningOpRef<tile::KernelOp> createKernel(mlir::Operation *op,
                                               int64_t warps);

/// Inserts `kernel`, erases the ops that it replaces and the temporaries that
/// now live in registers, and proves the widths of its accesses.
void placeKernel(mlir::RewriterBase &rewriter, tile::KernelOp kernel,
                 llvm::ArrayRef<mlir::Operation *> replaced);

} // namespace heddle

#endif // HEDDLE_LINALG_NEWKERNEL_H
