//===- MathLibrary.h - Linking the vendor's maths ---------------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_MATHLIBRARY_H
#define HEDDLE_CODEGEN_MATHLIBRARY_H

#include "Target/Chip.h"

namespace llvm {
class Module;
} // namespace llvm

namespace heddle {

/// Adds what `module` needs of libdevice or of ROCm's ocml, to be inlined. It
/// fails if a call is then left without a function of its own type. With
/// `warn`, the library may be missing.
llvm::Error linkMathLibrary(llvm::Module &module, const Chip &chip,
                            llvm::function_ref<void(const llvm::Twine &)> warn);

} // namespace heddle

#endif // HEDDLE_CODEGEN_MATHLIBRARY_H
