//===- StandInKernels.cpp - A stand-in's kernels, simulated ---------------===//

#include "test/runtime/StandInKernels.h"

#include "Lowering/LowerKernels.h"
#include "Runtime/Npy.h"
#include "Simulator/Program.h"
#include "Support/ModuleTarget.h"
#include "Support/Registry.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace heddle;
using test::StandInKernels;
namespace fs = std::filesystem;

struct StandInKernels::Compiled {
  MLIRContext context{getUpstreamRegistry(), MLIRContext::Threading::DISABLED};
  std::vector<sim::Program> programs;
};

StandInKernels::StandInKernels(const fs::path &bundle)
    : compiled(std::make_unique<Compiled>()), folder(bundle) {
  llvm::ExitOnError check("stand-in: ");
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      (bundle / "program.mlir").string(), &compiled->context);
  chip = &check(getTarget(*module));
  check(lowerKernels(*module, *chip));
  for (auto function : module->getOps<FunctionOpInterface>())
    if (!function.isExternal())
      compiled->programs.push_back(check(
          sim::Program::compile(module->clone(), function.getName(), *chip)));
}

StandInKernels::~StandInKernels() = default;

std::unique_ptr<StandInKernels> StandInKernels::find(const fs::path &root,
                                                     const void *image) {
  for (const fs::directory_entry &file :
       fs::recursive_directory_iterator(root)) {
    if (file.path().stem() != "kernels")
      continue;
    // The image's size is unknown, so stop at the first difference.
    std::string binary = runtime::readFile(file);
    if (std::mismatch(binary.begin(), binary.end(),
                      static_cast<const char *>(image))
            .first == binary.end())
      return std::unique_ptr<StandInKernels>(
          new StandInKernels(file.path().parent_path()));
  }
  return nullptr;
}

const sim::Kernel *StandInKernels::lookup(const std::string &name) const {
  for (const sim::Program &program : compiled->programs)
    for (const sim::Kernel &kernel : program.getKernels())
      if (kernel.name == name)
        return &kernel;
  return nullptr;
}
