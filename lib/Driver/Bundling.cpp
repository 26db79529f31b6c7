//===- Bundling.cpp - Making and writing a bundle -------------------------===//

#include "Driver/Bundling.h"

#include "Bundle/Manifest.h"
#include "CodeGen/CodeGen.h"
#include "CodeGen/Finish.h"
#include "CodeGen/LowerKernels.h"
#include "Driver/Files.h"
#include "Runtime/Manifest.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;

/// A bundle may replace an earlier one, but no other file.
static Error checkFolder(StringRef folder, const BundleFiles &files,
                         ArrayRef<std::string> inputs) {
  std::set<std::string> earlier = runtime::listBundleFiles(folder.str());
  for (const std::string &name : llvm::make_first_range(files)) {
    std::string path = (folder + "/" + name).str();
    if (Error error = checkIsNoInput(path, inputs))
      return error;
    if (llvm::sys::fs::exists(path) && !earlier.contains(name))
      return llvm::createStringError(
          "cannot write " + path +
          ": a file that is no part of a bundle is there; choose another -o");
  }
  return Error::success();
}

llvm::Expected<BundleFiles> heddle::compileBundle(const Payload &payload) {
  ModuleOp module = payload.getModule();
  const Chip &chip = *payload.chip;
  if (Error error = settleKernels(module, chip))
    return error;
  llvm::Expected<BundleFiles> files = makeBundle(
      module, chip, [&](CodeKind kind) -> llvm::Expected<std::string> {
        OwningOpRef<ModuleOp> lowered = module.clone();
        if (Error error = lowerKernels(*lowered, chip))
          return error;
        return generateCode(*lowered, chip, kind);
      });
  if (!files)
    return files.takeError();
  if (Error error = catchFailure([&] { runtime::checkBundle(*files); }))
    return llvm::createStringError("the launcher would refuse this bundle: " +
                                   toString(std::move(error)));
  return files;
}

Error heddle::writeBundle(const BundleFiles &files, StringRef folder,
                          ArrayRef<std::string> inputs) {
  if (std::error_code code = llvm::sys::fs::create_directories(folder))
    return llvm::createFileError(folder, code);
  if (Error error = checkFolder(folder, files, inputs))
    return error;
  // The manifest goes first, to say whose the other files are. Its checksums
  // catch a write that was cut short.
  std::set<std::string> stale = runtime::listBundleFiles(folder.str());
  for (bool isManifest : {true, false})
    for (const auto &file : files)
      if ((file.first == runtime::kManifestFile) == isManifest)
        if (Error error =
                writeFile((folder + "/" + file.first).str(),
                          [&](raw_ostream &os) { os << file.second; }))
          return error;
  // Left there, they would later pass for somebody else's.
  for (const std::string &name : stale)
    if (std::string path = (folder + "/" + name).str();
        !files.contains(name) &&
        !llvm::errorToBool(checkIsNoInput(path, inputs)))
      std::ignore = llvm::sys::fs::remove(path);
  return Error::success();
}

Error heddle::writeBundle(const Payload &payload, StringRef folder,
                          ArrayRef<std::string> inputs) {
  llvm::Expected<BundleFiles> files = compileBundle(payload);
  return files ? writeBundle(*files, folder, inputs) : files.takeError();
}
