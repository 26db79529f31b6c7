//===- Resources.cpp - A kernel's registers and memory --------------------===//

#include "CodeGen/Resources.h"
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
  bool isNvidia = chip.vendor == Vendor::Nvidia;
  llvm::Expected<std::string> assembly =
      generateCode(module, chip, CodeKind::Assembly);
  if (!assembly)
    return assembly.takeError();
  std::string report =
      StringRef(*assembly).split("amdhsa.kernels:").second.str();
  if (isNvidia)
    if (llvm::Error error = assemble(*assembly, chip, &report).takeError())
      return error;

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
  std::vector<Resources> all;
  StringRef separator = isNvidia ? "Compiling entry function" : "\n  - ";
  for (StringRef kernel : llvm::drop_begin(llvm::split(report, separator))) {
    auto get = [&](StringRef ofPtxas, StringRef ofMetadata) {
      int64_t number = 0;
      findGroup(kernel, isNvidia ? ofPtxas : ofMetadata)
          .getAsInteger(10, number);
      return number;
    };
    StringRef name =
        findGroup(kernel, isNvidia ? "'([^']+)'" : "\\.symbol: +([^ ]+)\\.kd");
    // AMD's metadata ends with lists of other things.
    if (name.empty())
      continue;
    Footprint footprint = launched.lookup(name);
    footprint.registers =
        get("Used ([0-9]+) registers", "\\.vgpr_count: +([0-9]+)");
    footprint.sharedBytes +=
        get("([0-9]+) bytes smem", "\\.group_segment_fixed_size: +([0-9]+)");
    all.push_back({footprint, name.str(),
                   get("([0-9]+) bytes stack frame",
                       "\\.private_segment_fixed_size: +([0-9]+)")});
  }
  llvm::sort(all, [](const Resources &a, const Resources &b) {
    return a.kernel < b.kernel;
  });
  if (isNvidia &&
      llvm::none_of(all, [](const Resources &one) { return one.registers; }))
    return llvm::createStringError(
        "ptxas did not report any kernel's registers");
  return all;
}
