//===- ThreadScope.h - Threads that do an op together -----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_THREADSCOPE_H
#define HEDDLE_THREADS_HANDWRITTEN_THREADSCOPE_H

#include "Threads/HandWritten/Uniformity.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace heddle {

/// Counts through the block, with x fastest.
mlir::Value emitThreadNumber(mlir::ImplicitLocOpBuilder &b);

void emitScopeBarrier(mlir::ImplicitLocOpBuilder &b, ThreadScope scope);

/// Returns a branch that only the scope's first thread takes.
mlir::Block *emitLeaderBranch(mlir::ImplicitLocOpBuilder &b, ThreadScope scope);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_THREADSCOPE_H
