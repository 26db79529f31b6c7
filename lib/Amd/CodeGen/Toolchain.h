//===- Toolchain.h - Finding ROCm's maths and a linker ----------*- C++ -*-===//

#ifndef HEDDLE_AMD_CODEGEN_TOOLCHAIN_H
#define HEDDLE_AMD_CODEGEN_TOOLCHAIN_H

#include "llvm/Support/Error.h"

namespace heddle {

/// The maths of ROCm's device libraries.
llvm::Expected<std::string> findOcml();

/// Looks beside the LLVM that Heddle was built with, then in PATH.
llvm::Expected<std::string> findLinker();

} // namespace heddle

#endif // HEDDLE_AMD_CODEGEN_TOOLCHAIN_H
