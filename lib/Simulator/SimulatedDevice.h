//===- SimulatedDevice.h - Running a bundle in the simulator ----*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_SIMULATEDDEVICE_H
#define HEDDLE_SIMULATOR_SIMULATEDDEVICE_H

#include "Runtime/Device.h"
#include "Simulator/Machine/Device.h"
#include "Simulator/Machine/TensorMap.h"

namespace heddle::sim {

/// The simulator's own encoding, which is blank for an empty tensor.
TensorMap encodeTensorMap(const runtime::TensorMapLayout &layout);

/// It takes a GPU's place under the launcher's own code.
class SimulatedDevice : public runtime::Device {
public:
  SimulatedDevice(const Chip &chip, std::vector<Kernel> kernels)
      : chip(chip), kernels(std::move(kernels)) {}

  /// Covers every launch so far.
  const Report &getReport() const { return report; }

  void *prepare(const runtime::Variant &variant) override;
  int64_t countMultiprocessors(void *,
                               const runtime::LaunchShape &) const override {
    return chip.multiprocessors;
  }
  runtime::Handle createBuffer(size_t bytes, const void *contents) override;
  void copyToHost(void *to, const void *from, size_t bytes) const override;
  void encode(const runtime::TensorMapLayout &layout,
              runtime::TensorMap &map) const override;
  void launch(void *kernel, const runtime::LaunchShape &shape,
              std::span<void *> parameters) override;
  void multiply(const runtime::GemmSpec &spec,
                std::span<const HeddleTensor> arguments,
                std::array<uintptr_t, 3> buffers, void *stream) override;

private:
  const Chip &chip;
  std::vector<Kernel> kernels;
  GlobalMemory memory;
  Report report;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_SIMULATEDDEVICE_H
