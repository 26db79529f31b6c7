//===- VectorizeBody.h - A linalg body on whole tiles -----------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORMS_VECTORIZEBODY_H
#define HEDDLE_TRANSFORMS_VECTORIZEBODY_H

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

/// Computes the body of the elementwise `op` on tiles, and returns what it
/// yields. `mapping` holds the body's arguments and captured values; `getIndex`
/// gives the index within the tile of one of the op's loops.
llvm::SmallVector<mlir::Value>
vectorizeBody(mlir::OpBuilder &builder, mlir::linalg::LinalgOp op, Coord shape,
              mlir::IRMapping &mapping,
              llvm::function_ref<mlir::Value(unsigned)> getIndex);

} // namespace heddle

#endif // HEDDLE_TRANSFORMS_VECTORIZEBODY_H
