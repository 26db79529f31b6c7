//===- KernelMemory.h - Gives a kernel's memory a place ---------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_KERNELMEMORY_H
#define HEDDLE_CODEGEN_KERNELMEMORY_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace heddle {

/// Turns every kind of shared memory into a variable that is aligned for any
/// instruction of its module, and small allocations into the thread's own.
void placeKernelMemory(mlir::gpu::GPUModuleOp module);

/// States what each vector access is provably aligned to. Without that, it is
/// made an element at a time.
void stateAlignments(mlir::gpu::GPUModuleOp module);

} // namespace heddle

#endif // HEDDLE_CODEGEN_KERNELMEMORY_H
