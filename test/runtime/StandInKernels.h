//===- StandInKernels.h - A stand-in's kernels, simulated -------*- C++ -*-===//

#ifndef HEDDLE_TEST_RUNTIME_STANDINKERNELS_H
#define HEDDLE_TEST_RUNTIME_STANDINKERNELS_H

#include "Simulator/Machine/Device.h"

#include <filesystem>

namespace heddle::test {

/// The kernels of the bundle that a binary came from.
class StandInKernels {
public:
  /// Looks under `root` for the bundle whose binary `image` is; null if none.
  static std::unique_ptr<StandInKernels> find(const std::filesystem::path &root,
                                              const void *image);

  const std::string &getFolder() const { return folder; }
  const Chip &getChip() const { return *chip; }
  /// Null if the bundle has no such kernel.
  const sim::Kernel *lookup(const std::string &name) const;

private:
  explicit StandInKernels(const std::filesystem::path &bundle);

  std::vector<sim::Kernel> kernels;
  std::string folder;
  const Chip *chip;
};

} // namespace heddle::test

#endif // HEDDLE_TEST_RUNTIME_STANDINKERNELS_H
