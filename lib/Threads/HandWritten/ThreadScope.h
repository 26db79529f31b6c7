//===- ThreadScope.h - Threads that do an op together -----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_THREADSCOPE_H
#define HEDDLE_THREADS_HANDWRITTEN_THREADSCOPE_H

#include "Threads/HandWritten/Uniformity.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace heddle {

/// Counts through the block, with x fastest.
mlir::Value emitThreadNumber(mlir::ImplicitLocOpBuilder &b);

void emitTeamBarrier(mlir::ImplicitLocOpBuilder &b, Uniformity::Scope team);

/// Returns a branch that only the team's first thread takes.
mlir::Block *emitLeaderBranch(mlir::ImplicitLocOpBuilder &b,
                              Uniformity::Scope team);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_THREADSCOPE_H
