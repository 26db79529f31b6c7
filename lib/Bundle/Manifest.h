//===- Manifest.h - A manifest, read from the host code ---------*- C++ -*-===//

#ifndef HEDDLE_BUNDLE_MANIFEST_H
#define HEDDLE_BUNDLE_MANIFEST_H

#include "CodeGen/CodeGen.h"
#include "Runtime/Manifest.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace heddle {

using runtime::BundleFiles;

/// Makes a bundle of each function of `module` that launches kernels. They must
/// not be lowered yet. `compile` gives their code, if nothing is refused.
///
/// The host code is the only source: the manifest restates its allocations,
/// tests and launches. A function that does anything else is refused.
llvm::Expected<BundleFiles>
makeBundle(mlir::ModuleOp module, const Chip &chip,
           llvm::function_ref<llvm::Expected<std::string>(CodeKind)> compile);

/// Bundles of versions 1 and 2 have only a binary and their program. This makes
/// the code that the simulator reads from the latter.
llvm::Expected<std::string> compileStoredProgram(llvm::StringRef folder,
                                                 const Chip &chip);

/// Records on `op` the schedule and the knobs that a manifest will name.
void recordSchedule(mlir::Operation *op, llvm::StringRef name,
                    llvm::ArrayRef<std::pair<std::string, std::string>> knobs);

} // namespace heddle

#endif // HEDDLE_BUNDLE_MANIFEST_H
