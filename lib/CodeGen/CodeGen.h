//===- CodeGen.h - From lowered kernels to a binary -------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_CODEGEN_H
#define HEDDLE_CODEGEN_CODEGEN_H

#include "Target/Chip.h"
#include "mlir/IR/BuiltinOps.h"

namespace heddle {

enum class CodeKind : uint8_t { LlvmIr, Assembly, Binary };

/// Compiles all the kernels of `module`, after lowerKernels, into one unit. It
/// leaves their gpu.modules empty.
llvm::Expected<std::string> generateCode(mlir::ModuleOp module,
                                         const Chip &chip, CodeKind kind);

/// What the simulator reads: PTX for NVIDIA's chips, and LLVM IR for AMD's.
inline CodeKind getSimulatedKind(const Chip &chip) {
  return chip.getCodeFormat() == CodeFormat::LlvmIr ? CodeKind::LlvmIr
                                                    : CodeKind::Assembly;
}

/// As generateCode, of that kind and with line tables. If the vendor's maths
/// library is not installed, its functions stay undefined, with a warning.
llvm::Expected<std::string> generateSimulatedCode(mlir::ModuleOp module,
                                                  const Chip &chip);

/// Takes what the simulator reads, from any compiler, to the chip's assembly.
llvm::Expected<std::string> toAssembly(llvm::StringRef code, const Chip &chip);

} // namespace heddle

#endif // HEDDLE_CODEGEN_CODEGEN_H
