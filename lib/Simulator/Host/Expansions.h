//===- Expansions.h - Ops that upstream cannot lower ------------*- C++ -*-===//
//
// The compiler has expansions of its own for these. The reference shares none,
// so that a mistake in one cannot cancel.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_SIMULATOR_HOST_EXPANSIONS_H
#define HEDDLE_SIMULATOR_HOST_EXPANSIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace heddle::sim {

namespace symbols {
constexpr llvm::StringLiteral kNarrowFloat = "heddle_narrow_float";
} // namespace symbols

/// The bits of `value` in the APFloat::Semantics with the number `format`.
uint64_t narrowToByte(double value, uint64_t format);

/// Rewrites the ops on tensors that upstream cannot bufferize.
void expandTensorOpsOnHost(mlir::ModuleOp module);

/// Replaces each linalg.softmax on buffers by loops.
void expandSoftmaxOnHost(mlir::ModuleOp module);

/// Rewrites scalar arithmetic on floats of up to 8 bits in terms of f64.
void expandByteFloatsOnHost(mlir::ModuleOp module);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_HOST_EXPANSIONS_H
