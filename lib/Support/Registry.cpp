//===- Registry.cpp - Upstream's dialects and passes ----------------------===//

#include "Support/Registry.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"

using namespace mlir;

DialectRegistry heddle::getUpstreamRegistry() {
  if (!PassInfo::lookup("cse"))
    registerAllPasses();
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllGPUToLLVMIRTranslations(registry);
  return registry;
}
