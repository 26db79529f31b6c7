//===- Reference.h - Running large reductions quickly -----------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_HOST_REFERENCE_H
#define HEDDLE_SIMULATOR_HOST_REFERENCE_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace heddle::sim {

namespace symbols {
/// int64_t(int64_t row, int64_t column): whether to compute the patch there.
constexpr llvm::StringLiteral kNeedsPatch = "heddle_needs_patch";
} // namespace symbols

/// The patches, of an output's last two dimensions, that can be skipped.
constexpr int64_t kPatchRows = 16, kPatchColumns = 128;

/// Splits each large reduction on buffers into patches, with a parallel loop
/// innermost so that it vectorises. Each element still gets the same operations
/// in the same order. Returns whether there was any.
bool restructureReductions(mlir::ModuleOp module);

/// The one reduction of `function`, if each element of every output depends on
/// only the element of that reduction at the same or the transposed position.
mlir::linalg::LinalgOp findSoleReduction(mlir::FunctionOpInterface function);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_HOST_REFERENCE_H
