//===- VectorizeBody.h - A linalg body on whole tiles -----------*- C++ -*-===//

#ifndef HEDDLE_LINALG_VECTORIZEBODY_H
#define HEDDLE_LINALG_VECTORIZEBODY_H

#include "Layout/Coord.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace heddle {

/// Applies the scalar `op` to `operands`, each a tile of `shape` or a scalar.
/// If all are scalars, so are the results.
mlir::Operation *applyToTiles(mlir::OpBuilder &builder, mlir::Operation *op,
                              llvm::SmallVector<mlir::Value> operands,
                              Coord shape);

/// Returns `value` as a tile of `shape`, broadcasting a scalar.
mlir::Value asTile(mlir::OpBuilder &builder, mlir::Value value, Coord shape);

/// Computes some `ops` of a linalg op's body on tiles. `mapping` holds the
/// body's arguments and captured values; `getIndex` gives the index within the
/// tile of one of the op's loops. A look-up needs the `mask` of the elements
/// that exist.
void vectorizeOps(mlir::OpBuilder &builder,
                  llvm::ArrayRef<mlir::Operation *> ops, Coord shape,
                  mlir::IRMapping &mapping,
                  llvm::function_ref<mlir::Value(unsigned)> getIndex,
                  mlir::Value mask = {});

/// Whether each element's row (0) or column (1) is below `bound`; null if all
/// are.
mlir::Value isWithin(mlir::OpBuilder &builder, Coord shape, unsigned dim,
                     mlir::Value bound);

/// acc + lhs * rhs, of MxK and KxN tiles.
mlir::Value multiplyTiles(mlir::OpBuilder &builder, mlir::Location loc,
                          mlir::Value lhs, mlir::Value rhs, mlir::Value acc);

/// Zeroes the tile of a factor from `bound` on along `dim`. Its last extension
/// stays last, for a matrix instruction to take over.
mlir::Value maskFactor(mlir::OpBuilder &builder, mlir::Value tile, unsigned dim,
                       mlir::Value bound);

} // namespace heddle

#endif // HEDDLE_LINALG_VECTORIZEBODY_H
