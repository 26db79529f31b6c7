//===- Steps.h - The steps that make threads --------------------*- C++ -*-===//
//
// docs/ops.md says what each of these does and when it refuses.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_THREADS_STEPS_H
#define HEDDLE_THREADS_STEPS_H

#include "Support/Rewrite.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace heddle {

//===----------------------------------------------------------------------===//

PlannedRewrite planDistribute(tile::KernelOp kernel);
/// Takes linalg ops, all at once since they may share buffers.
PlannedRewrite planPerElement(llvm::ArrayRef<mlir::Operation *> ops);

PlannedRewrite planMergeLaunches(mlir::func::FuncOp function);

PlannedRewrite planLibraryCall(mlir::linalg::LinalgOp op);

} // namespace heddle

#endif // HEDDLE_THREADS_STEPS_H
