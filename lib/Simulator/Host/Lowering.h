//===- Lowering.h - Host code for this machine ------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_HOST_LOWERING_H
#define HEDDLE_SIMULATOR_HOST_LOWERING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/Error.h"

namespace heddle::sim {

namespace symbols {
/// Takes, for each argument and then each result, a pointer to the words of a
/// memref descriptor: base twice, offset, sizes, strides.
constexpr llvm::StringLiteral kEntry = "heddle_entry";
/// void(uint64_t *words): a kernel's number, grid, block, cluster, dynamic
/// shared bytes and arguments.
constexpr llvm::StringLiteral kLaunch = "heddle_launch";
/// void *(uint64_t *words): a rank, the numbers in a window, and the operands
/// of a TensorMapCall.
constexpr llvm::StringLiteral kEncodeTensorMap = "heddle_encode_tensor_map";
/// int64_t()
constexpr llvm::StringLiteral kCountMultiprocessors = "heddle_multiprocessors";
/// void(const uint64_t *words): the input's Element, then a GemmCall's
/// operands.
constexpr llvm::StringLiteral kGemm = "heddle_run_gemm";
/// void(void *data, uint64_t bytes)
constexpr llvm::StringLiteral kAdopt = "heddle_adopt";
} // namespace symbols

struct LoweredHost {
  /// Holds the gpu.modules, which have been taken out of the host's module.
  mlir::OwningOpRef<mlir::ModuleOp> kernelModules;
  /// The kernels that the host launches, by number.
  llvm::SmallVector<mlir::LLVM::LLVMFuncOp> kernels;
  /// Whether it calls the print functions of MLIR's runner.
  bool prints = false;
};

/// Lowers the module of `function`, whose kernels are lowered already, to the
/// LLVM dialect, with an entry point that calls it. `onBuffers` runs once no
/// tensors are left.
llvm::Expected<LoweredHost> lowerHost(mlir::func::FuncOp function,
                                      llvm::function_ref<void()> onBuffers);

/// Gives each print function of lowered host code a body that does nothing.
void mutePrinting(mlir::ModuleOp module);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_HOST_LOWERING_H
