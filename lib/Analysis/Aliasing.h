//===- Aliasing.h - Which buffers may overlap -------------------*- C++ -*-===//

#ifndef HEDDLE_ANALYSIS_ALIASING_H
#define HEDDLE_ANALYSIS_ALIASING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Operation.h"

namespace heddle {

/// The value that `memref` is directly a view of; null if there is none.
mlir::Value getViewSource(mlir::Value memref);

/// The buffer that `memref` is, in the end, a view of.
mlir::Value getRootBuffer(mlir::Value memref);

/// Whether `root` is a function's argument, an allocation or a global. Distinct
/// arguments are assumed not to overlap, so no two of these do.
bool isDistinctBuffer(mlir::Value root);

/// The memref.alloc or memref.alloca that makes `buffer`; null if none does.
mlir::Operation *getAllocation(mlir::Value buffer);

/// Whether `buffer` is an allocation beside `ops` that only they use.
bool isTemporary(mlir::Value buffer, llvm::ArrayRef<mlir::Operation *> ops);

bool mayAlias(mlir::Value a, mlir::Value b);

/// Whether swapping the two ops might change what either reads or leaves.
bool mayConflict(mlir::Operation *a, mlir::Operation *b);

/// The loop whose induction variable `value` is; null for any other value.
/// Upstream's getForInductionVarOwner takes an iter_arg for one too.
mlir::scf::ForOp getLoopCountedBy(mlir::Value value);

/// Whether two buffers that `call` passes may overlap, as far as the calls in
/// the module show.
bool passesOverlap(mlir::func::CallOp call);

/// Refuses an op whose function some call passes such buffers: every step takes
/// a function's arguments to be apart.
llvm::Error checkArgumentsApart(mlir::Operation *op);

} // namespace heddle

#endif // HEDDLE_ANALYSIS_ALIASING_H
