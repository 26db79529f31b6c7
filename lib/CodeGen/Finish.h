//===- Finish.h - Lowering whatever a schedule has left ---------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_FINISH_H
#define HEDDLE_CODEGEN_FINISH_H

#include "Target/Chip.h"
#include "mlir/IR/BuiltinOps.h"

namespace heddle {

/// Distributes any tile kernels as they stand, so that every prefix of a
/// schedule can run.
llvm::Error distributeKernels(mlir::ModuleOp module);

/// Takes a module at any level to kernels in LLVM's dialects.
llvm::Error finishLowering(mlir::ModuleOp module, const Chip &chip);

/// Distributes and outlines every kernel, and merges those that are equal. What
/// is left are the kernels that ship.
llvm::Error settleKernels(mlir::ModuleOp module, const Chip &chip);

} // namespace heddle

#endif // HEDDLE_CODEGEN_FINISH_H
