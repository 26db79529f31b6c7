//===- Files.cpp - The files that a command writes ------------------------===//

#include "interpreter/Files.h"

#include "Runtime/Files.h"
#include "interpreter/Workspace.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_os_ostream.h"

using namespace heddle;
using namespace llvm;

Error heddle::catchFailure(function_ref<void()> body) {
  try {
    body();
    return Error::success();
  } catch (const std::exception &failure) {
    return createStringError(Twine(failure.what()));
  }
}

std::vector<std::string> heddle::listInputs(const Arguments &arguments,
                                            StringRef folder) {
  std::string catalog = getCatalogFolder();
  SmallVector<StringRef> names = {arguments.getOperand(), catalog};
  for (StringRef flag : {"--transform", "--tuned", "--library", "--input",
                         "--expected", "--against", "--load-dialect-plugin"})
    append_range(names, arguments.getAll(flag));
  // Any other is a name in the catalogue.
  if (StringRef schedule = arguments.get("--schedule");
      schedule == "-" || schedule.find_first_of("./") != StringRef::npos)
    names.push_back(schedule);

  std::vector<std::string> inputs;
  for (StringRef name : names) {
    std::string path = name == "-"
                           ? std::filesystem::path("-")
                           : std::filesystem::path(folder.str()) / name.str();
    inputs.push_back(path);
    std::error_code code;
    for (sys::fs::recursive_directory_iterator file(path, code), end;
         !code && file != end; file.increment(code))
      if (is_contained({".mlir", ".mlirbc", ".yaml"},
                       sys::path::extension(file->path())))
        inputs.push_back(file->path());
  }
  return inputs;
}

Error heddle::checkIsNoInput(StringRef output, ArrayRef<std::string> inputs) {
  return catchFailure([&] { runtime::checkIsNoInput(output.str(), inputs); });
}

Error heddle::writeFile(StringRef path,
                        function_ref<void(raw_ostream &)> write) {
  if (path == "-") {
    write(outs());
    return Error::success();
  }
  return catchFailure([&] {
    runtime::replaceFile(path.str(), [&](std::ostream &file) {
      raw_os_ostream os(file);
      write(os);
    });
  });
}
