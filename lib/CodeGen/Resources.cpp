//===- Resources.cpp - A kernel's registers and memory --------------------===//

#include "CodeGen/Resources.h"
#include "CodeGen/Backend.h"
#include "CodeGen/CodeGen.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace heddle;

/// What the first group of `pattern` matches; empty if nothing.
static StringRef findGroup(StringRef text, StringRef pattern) {
  SmallVector<StringRef> groups;
  return llvm::Regex(pattern).match(text, &groups) ? groups[1] : "";
}

llvm::Expected<std::vector<Resources>>
heddle::measureResources(ModuleOp module, const Chip &chip) {
  llvm::Expected<std::string> assembly =
      generateCode(module, chip, CodeKind::Assembly);
  if (!assembly)
    return assembly.takeError();
  auto all =
      Backend::of(chip).measure(*assembly, chip, /*takesSlowCode=*/false);
  if (!all)
    return all;

  llvm::StringMap<Footprint> launched;
  module.walk([&](gpu::LaunchFuncOp launch) {
    Value size = launch.getDynamicSharedMemorySize();
    int64_t bytes = size ? getConstantIntValue(size).value_or(0) : 0;
    int64_t threads = 1;
    for (Value side : {launch.getBlockSizeX(), launch.getBlockSizeY(),
                       launch.getBlockSizeZ()})
      threads *= getConstantIntValue(side).value_or(0);
    // A kernel whose name is taken gets its module's in front.
    std::string name = launch.getKernelName().str();
    for (const std::string &key :
         {name, launch.getKernelModuleName().str() + "_" + name})
      launched[key] = {std::max(launched[key].threads, threads), 0,
                       std::max(launched[key].sharedBytes, bytes)};
  });
  for (Resources &kernel : *all) {
    kernel.threads = launched[kernel.kernel].threads;
    kernel.sharedBytes += launched[kernel.kernel].sharedBytes;
  }
  std::ranges::sort(*all, {}, &Resources::kernel);
  return all;
}

std::vector<Resources> heddle::readResources(StringRef report,
                                             const ReportFormat &format) {
  std::vector<Resources> all;
  for (StringRef part :
       llvm::drop_begin(llvm::split(report, format.separator))) {
    Resources kernel{{}, findGroup(part, format.name).str()};
    findGroup(part, format.registers).getAsInteger(10, kernel.registers);
    findGroup(part, format.sharedBytes).getAsInteger(10, kernel.sharedBytes);
    findGroup(part, format.stackBytes).getAsInteger(10, kernel.stackBytes);
    // A report may end with lists of other things.
    if (!kernel.kernel.empty())
      all.push_back(kernel);
  }
  return all;
}
