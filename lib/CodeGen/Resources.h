//===- Resources.h - A kernel's registers and memory ------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_RESOURCES_H
#define HEDDLE_CODEGEN_RESOURCES_H

#include "Target/Occupancy.h"
#include "mlir/IR/BuiltinOps.h"

namespace heddle {

/// What one kernel takes. Shared memory is the static part, and what its launch
/// adds if that is a constant; threads are 0 unless they are a constant.
struct Resources : Footprint {
  std::string kernel;
  /// For each thread; it includes spills.
  int64_t stackBytes = 0;
  /// Whether the assembler has made each asynchronous product wait for itself.
  bool serializesProducts = false;
};

/// Compiles the kernels of `module`, after lowerKernels. NVIDIA's need ptxas.
llvm::Expected<std::vector<Resources>> measureResources(mlir::ModuleOp module,
                                                        const Chip &chip);

/// How a tool lists its kernels: the text before each, and for each field a
/// regular expression with one group.
struct ReportFormat {
  llvm::StringRef separator, name, registers, sharedBytes, stackBytes;
};

std::vector<Resources> readResources(llvm::StringRef report,
                                     const ReportFormat &format);

} // namespace heddle

#endif // HEDDLE_CODEGEN_RESOURCES_H
