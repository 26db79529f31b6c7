//===- Toolchain.h - The vendors' tools and libraries -----------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_TOOLCHAIN_H
#define HEDDLE_CODEGEN_TOOLCHAIN_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace heddle {

/// Looks at $HEDDLE_PTXAS, then in $CUDA_HOME, $CUDA_PATH, PATH and
/// /usr/local/cuda. The error says what to install.
llvm::Expected<std::string> findPtxas();

/// Looks in the same toolkits as findPtxas.
llvm::Expected<std::string> findLibdevice();
/// The maths of ROCm's device libraries.
llvm::Expected<std::string> findOcml();

/// Looks beside the LLVM that Heddle was built with, then in PATH.
llvm::Expected<std::string> findLinker();

} // namespace heddle

#endif // HEDDLE_CODEGEN_TOOLCHAIN_H
