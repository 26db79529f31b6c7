//===- Bundling.cpp - Writing a bundle ------------------------------------===//

#include "interpreter/Bundling.h"

#include "Lowering/CodeGen.h"
#include "Lowering/Finish.h"
#include "Lowering/LowerKernels.h"
#include "Lowering/Manifest.h"
#include "Runtime/Manifest.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;

Error heddle::catchFailure(function_ref<void()> body) {
  try {
    body();
    return Error::success();
  } catch (const std::exception &failure) {
    return llvm::createStringError(Twine(failure.what()));
  }
}

Error heddle::writeBundle(const Payload &payload, StringRef folder) {
  ModuleOp module = payload.getModule();
  const Chip &chip = *payload.chip;
  if (Error error = distributeKernels(module))
    return error;
  if (Error error = outlineLaunches(module))
    return error;
  llvm::Expected<BundleFiles> files =
      makeBundle(module, chip, [&]() -> llvm::Expected<std::string> {
        OwningOpRef<ModuleOp> lowered = module.clone();
        if (Error error = lowerKernels(*lowered, chip))
          return error;
        return generateCode(*lowered, chip, CodeKind::Binary);
      });
  if (!files)
    return files.takeError();

  if (std::error_code code = llvm::sys::fs::create_directories(folder))
    return llvm::createFileError(folder, code);
  // The manifest goes last, and its checksums catch a write that was cut short.
  for (bool isManifest : {false, true})
    for (const auto &file : *files)
      if ((file.first == runtime::kManifestFile) == isManifest)
        if (Error error =
                writeFile((folder + "/" + file.first).str(),
                          [&](raw_ostream &os) { os << file.second; }))
          return error;
  return Error::success();
}
