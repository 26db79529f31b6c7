//===- Twin.h - A payload that computes in f64 ------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_TWIN_H
#define HEDDLE_SIMULATOR_VERIFY_TWIN_H

#include "Simulator/Verify/Values.h"
#include "mlir/IR/BuiltinOps.h"

namespace heddle::sim {

/// A copy of `module` with f64 for f16, bf16 and f32. Narrower floats stay,
/// since a payload that rounds to those means it. Null if the module depends on
/// the size of its floats, as a kernel does.
mlir::OwningOpRef<mlir::ModuleOp> createTwin(mlir::ModuleOp module);

/// Makes the sums of f32 and f64 in `module` a few units of their last place,
/// or of their `bits`th, too large and too small in turn. Another order of
/// their terms might do that.
void skewSums(mlir::ModuleOp module, int bits, bool startsLarge);

/// `values` as the twin takes them.
Values widenForTwin(const Values &values);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_TWIN_H
