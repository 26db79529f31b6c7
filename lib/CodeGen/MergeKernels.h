//===- MergeKernels.h - One copy of kernels that are equal ------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_MERGEKERNELS_H
#define HEDDLE_CODEGEN_MERGEKERNELS_H

#include "mlir/IR/BuiltinOps.h"

namespace heddle {

/// Of kernels that differ only in their names and locations, keeps the first,
/// which then gets the others' launches. A model repeats its layers.
void mergeEqualKernels(mlir::ModuleOp module);

} // namespace heddle

#endif // HEDDLE_CODEGEN_MERGEKERNELS_H
