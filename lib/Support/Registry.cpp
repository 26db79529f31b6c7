//===- Registry.cpp - Upstream's dialects and passes ----------------------===//

#include "Support/Registry.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace mlir;

DialectRegistry heddle::getUpstreamRegistry() {
  static std::once_flag once;
  std::call_once(once, [] {
    if (!PassInfo::lookup("cse"))
      registerAllPasses();
  });
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllGPUToLLVMIRTranslations(registry);
  return registry;
}

void heddle::initializeLlvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    // gfx908's barrier is inline assembly.
    llvm::InitializeAllAsmParsers();
    // Shared addresses then take one register instead of two.
    if (llvm::cl::Option *shortPointers =
            llvm::cl::getRegisteredOptions().lookup("nvptx-short-ptr"))
      static_cast<llvm::cl::opt<bool> *>(shortPointers)->setValue(true);
  });
}
