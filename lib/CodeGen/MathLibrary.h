//===- MathLibrary.h - Linking the vendor's maths ---------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_MATHLIBRARY_H
#define HEDDLE_CODEGEN_MATHLIBRARY_H

#include "Target/Chip.h"

namespace llvm {
class Module;
} // namespace llvm

namespace heddle {

/// Of AMD's binaries. LLVM's default, 6, needs ROCm 6.3 or later.
constexpr unsigned kCodeObjectVersion = 500;

/// Adds what `module` needs of libdevice or of ROCm's ocml, to be inlined. It
/// fails if a call is then left without a function of its own type. A library
/// that `isOptional` may be missing; a note then says so.
llvm::Error linkMathLibrary(llvm::Module &module, const Chip &chip,
                            bool isOptional);

} // namespace heddle

#endif // HEDDLE_CODEGEN_MATHLIBRARY_H
