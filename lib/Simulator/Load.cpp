//===- Load.cpp - Loading the code that ships -----------------------------===//

#include "Simulator/Load.h"

#include "Simulator/AmdIr/AmdIr.h"
#include "Simulator/Ptx/Ptx.h"

using namespace heddle;
using llvm::StringRef;

llvm::Expected<std::vector<sim::Kernel>>
sim::loadKernels(StringRef code, StringRef fileName, const Chip &chip,
                 llvm::function_ref<bool(StringRef)> isWanted) {
  return (chip.getCodeFormat() == CodeFormat::LlvmIr ? amd::load : ptx::load)(
      code, fileName, chip,
      [&](StringRef name) { return !isWanted || isWanted(name); });
}
