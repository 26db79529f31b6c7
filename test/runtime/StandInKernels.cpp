//===- StandInKernels.cpp - A stand-in's kernels, simulated ---------------===//

#include "test/runtime/StandInKernels.h"

#include "Bundle/Manifest.h"
#include "Runtime/Files.h"
#include "Simulator/Load.h"
#include "Vendors/Vendors.h"
#include "llvm/Support/JSON.h"

using namespace heddle;
using test::StandInKernels;
namespace fs = std::filesystem;

StandInKernels::StandInKernels(const fs::path &bundle) : folder(bundle) {
  registerVendors();
  llvm::ExitOnError check("stand-in: ");
  llvm::json::Value manifest = check(
      llvm::json::parse(runtime::readFile(bundle / runtime::kManifestFile)));
  chip = &check(lookupChip(*manifest.getAsObject()->getString("target")));
  fs::path file = bundle / chip->getCodeFile();
  std::string code = fs::exists(file)
                         ? runtime::readFile(file)
                         : check(compileStoredProgram(folder, *chip));
  kernels = check(sim::loadKernels(code, file.string(), *chip));
}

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
  auto found = std::ranges::find(kernels, name, &sim::Kernel::name);
  return found == kernels.end() ? nullptr : &*found;
}
