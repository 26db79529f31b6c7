//===- TemporaryFolder.h - A folder that removes itself ---------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_TEMPORARYFOLDER_H
#define HEDDLE_SUPPORT_TEMPORARYFOLDER_H

#include "llvm/Support/Error.h"

namespace heddle {

class TemporaryFolder {
public:
  static llvm::Expected<TemporaryFolder> create();
  TemporaryFolder(TemporaryFolder &&other) noexcept
      : path(std::exchange(other.path, {})) {}
  ~TemporaryFolder();

  const std::string &getPath() const { return path; }

private:
  explicit TemporaryFolder(std::string path) : path(std::move(path)) {}

  std::string path;
};

} // namespace heddle

#endif // HEDDLE_SUPPORT_TEMPORARYFOLDER_H
