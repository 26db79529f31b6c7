//===- MatrixOps.h - A thread's part of a product ---------------*- C++ -*-===//

#ifndef HEDDLE_THREADS_DISTRIBUTE_MATRIXOPS_H
#define HEDDLE_THREADS_DISTRIBUTE_MATRIXOPS_H

#include "Target/MatrixInstruction.h"
#include "Threads/Distribute/ThreadBuilder.h"

namespace heddle {

/// The lhs, rhs and accumulator of a product.
struct ProductOperands {
  std::array<Fragment, 3> fragments;
  std::array<RegisterLayout, 3> layouts;
  /// Those of the lhs, and then of the rhs, that it has.
  llvm::SmallVector<std::pair<Fragment, RegisterLayout>, 2> metadataValues;
};

/// Multiplies with one matrix instruction per instruction-sized block.
Fragment emitMatrixProduct(ThreadBuilder &b, const MatrixInstruction &row,
                           const ProductOperands &operands);

/// Multiplies with scalar arithmetic, in the order of K.
Fragment emitScalarProduct(ThreadBuilder &b, const ProductOperands &operands,
                           bool addsWithOr);

} // namespace heddle

#endif // HEDDLE_THREADS_DISTRIBUTE_MATRIXOPS_H
