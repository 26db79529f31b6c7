//===- Toolchain.h - Finding ptxas and libdevice ----------------*- C++ -*-===//

#ifndef HEDDLE_NVIDIA_CODEGEN_TOOLCHAIN_H
#define HEDDLE_NVIDIA_CODEGEN_TOOLCHAIN_H

#include "llvm/Support/Error.h"

namespace heddle {

/// Looks at $HEDDLE_PTXAS, then in $CUDA_HOME, $CUDA_PATH, PATH and
/// /usr/local/cuda. The error says what to install.
llvm::Expected<std::string> findPtxas();

/// Looks in the same toolkits as findPtxas.
llvm::Expected<std::string> findLibdevice();

} // namespace heddle

#endif // HEDDLE_NVIDIA_CODEGEN_TOOLCHAIN_H
