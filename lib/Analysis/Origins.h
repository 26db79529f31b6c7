//===- Origins.h - Where a kernel's values come from ------------*- C++ -*-===//

#ifndef HEDDLE_ANALYSIS_ORIGINS_H
#define HEDDLE_ANALYSIS_ORIGINS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/SetVector.h"

namespace heddle {

/// The gpu.launch or the kernel's gpu.func around `op`; null if there is none.
mlir::Operation *getHandWrittenKernel(mlir::Operation *op);

/// The same, or else the function around `op`.
mlir::Operation *getKernelOrFunction(mlir::Operation *op);

llvm::SmallVector<mlir::gpu::LaunchFuncOp>
findLaunches(mlir::gpu::GPUFuncOp kernel);

using BlockSize = std::array<int64_t, 3>;

/// The threads of a block of `kernel`, if that is known.
std::optional<BlockSize> getBlockSize(mlir::Operation *kernel);

/// The values that a select, a branch, a loop, a call or a launch passes on as
/// `value`. Empty if it is not such a value, or they are not all known.
llvm::SmallVector<mlir::Value> getIncomingValues(mlir::Value value);

/// The buffers that `memref` may be a view of.
llvm::SetVector<mlir::Value> getRoots(mlir::Value memref);

enum class MemoryKind : uint8_t { Global, Shared, Private, Unknown };

/// What its type says; Unknown for the default address space.
MemoryKind getDeclaredMemory(mlir::Type memref);
inline bool isShared(mlir::Type memref) {
  return getDeclaredMemory(memref) == MemoryKind::Shared;
}

/// Where `memref`, which `user` accesses, provably lies.
MemoryKind getMemory(mlir::Value memref, mlir::Operation *user);

/// The workgroup and private attributions of a gpu.launch or a gpu.func.
bool isAttribution(mlir::Value root);

/// Whether `root` is the shared memory whose size the launch gives.
bool isDynamicShared(mlir::Value root);

/// Whether two of the results of getRoots start at the same address.
bool isSameBuffer(mlir::Value a, mlir::Value b);

bool mayShareBuffer(mlir::Value a, mlir::Value b);

} // namespace heddle

#endif // HEDDLE_ANALYSIS_ORIGINS_H
