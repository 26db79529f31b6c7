//===- TemporaryFolder.cpp - A folder that removes itself -----------------===//

#include "Support/TemporaryFolder.h"

#include "llvm/Support/FileSystem.h"

using namespace heddle;
using namespace llvm;

Expected<TemporaryFolder> TemporaryFolder::create() {
  SmallString<128> path;
  if (std::error_code error = sys::fs::createUniqueDirectory("heddle", path))
    return createStringError("cannot make a temporary folder: " +
                             error.message());
  return TemporaryFolder(std::string(path));
}

TemporaryFolder::~TemporaryFolder() {
  if (!path.empty())
    consumeError(errorCodeToError(sys::fs::remove_directories(path)));
}
