//===- Registry.h - Upstream's dialects and passes --------------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_REGISTRY_H
#define HEDDLE_SUPPORT_REGISTRY_H

#include "mlir/IR/DialectRegistry.h"

namespace heddle {

/// All of upstream's dialects, with their extensions and translations. Its
/// passes are registered too, for runPasses.
mlir::DialectRegistry getUpstreamRegistry();

/// Sets up LLVM's targets, once for the process.
void initializeLlvm();

} // namespace heddle

#endif // HEDDLE_SUPPORT_REGISTRY_H
