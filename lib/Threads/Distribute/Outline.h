//===- Outline.h - A kernel's function and its launch -----------*- C++ -*-===//

#ifndef HEDDLE_THREADS_DISTRIBUTE_OUTLINE_H
#define HEDDLE_THREADS_DISTRIBUTE_OUTLINE_H

#include "Support/RuntimeCalls.h"
#include "Threads/Distribute/GlobalMemory.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace heddle {

/// The start of the name of the gpu.module that holds the kernels made here.
constexpr llvm::StringLiteral kKernelModuleName = "heddle_kernels";

/// Moves a buffer that the function itself allocates into device memory.
void placeOnDevice(mlir::RewriterBase &rewriter, mlir::Value buffer);

/// Makes the gpu.func for a tile kernel, and the host code that launches it.
///
/// A memref is passed as one pointer, followed by whichever of its offset,
/// sizes and strides are dynamic. Other captured values are passed as they are.
class Outliner {
public:
  Outliner(tile::KernelOp kernel, int64_t threads, int64_t sharedBytes);

  mlir::gpu::GPUFuncOp getFunction() { return function; }
  /// The function's body, which starts out empty.
  mlir::Block *getBody() { return &function.front(); }

  /// Rebuilds in the function what the kernel captures, and its block ids.
  void bindCaptures(ThreadBuilder &b, mlir::IRMapping &mapping,
                    llvm::DenseMap<mlir::Value, FlatBuffer> &buffers);

  /// Builds host code, before the launch.
  mlir::ImplicitLocOpBuilder &getHost() { return host; }
  /// Each returns the host's value as the function has it.
  mlir::Value pass(ThreadBuilder &b, mlir::Value hostValue);
  mlir::Value passOpaquely(int64_t index);
  mlir::Value passTensorMap(const TensorMapCall &map);
  /// Replaces the kernel by its launch. Returns the function.
  mlir::Operation *finish(mlir::RewriterBase &rewriter);

private:
  mlir::Value pass(mlir::Value hostValue);
  FlatBuffer passMemref(ThreadBuilder &b, mlir::Value memref,
                        mlir::Value &rebuilt);

  tile::KernelOp kernel;
  int64_t threads, sharedBytes;
  mlir::ImplicitLocOpBuilder host;
  mlir::gpu::GPUModuleOp module;
  mlir::gpu::GPUFuncOp function;
  llvm::SmallVector<mlir::Value> operands;
};

} // namespace heddle

#endif // HEDDLE_THREADS_DISTRIBUTE_OUTLINE_H
