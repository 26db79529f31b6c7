//===- Device.h - What a bundle runs on -------------------------*- C++ -*-===//

#ifndef HEDDLE_RUNTIME_DEVICE_H
#define HEDDLE_RUNTIME_DEVICE_H

#include "Runtime/Driver.h"
#include "Runtime/Manifest.h"

namespace heddle::runtime {

/// A GPU or the simulator, with one bundle's kernels loaded. Failures throw.
class Device {
public:
  virtual ~Device() = default;

  /// Gets ready to run `variant`, and returns its kernel if it has one.
  virtual void *prepare(const Variant &variant) = 0;
  /// Those that `kernel` can fill, given one `cluster` of it; all if it is
  /// null.
  virtual int64_t countMultiprocessors(void *kernel,
                                       const LaunchShape &cluster) const = 0;
  /// Fails if this thread has moved to another device.
  virtual void checkCurrent() const {}

  /// Allocates memory, and fills it from `contents` unless that is null.
  virtual Handle createBuffer(size_t bytes, const void *contents) = 0;
  virtual void copyToHost(void *to, const void *from, size_t bytes) const = 0;
  /// An empty tensor gets a blank map.
  virtual void encode(const TensorMapLayout &layout, TensorMap &map) const = 0;

  virtual void launch(void *kernel, const LaunchShape &shape,
                      std::span<void *> parameters) = 0;
  /// `buffers` has the addresses of those of A, B and C.
  virtual void multiply(const GemmSpec &spec,
                        std::span<const HeddleTensor> arguments,
                        std::array<uintptr_t, 3> buffers, void *stream) = 0;
  /// Waits for the default stream.
  virtual void finish() const {}
  /// The median time in milliseconds of what `call` queues there.
  virtual double measure(const std::function<void()> &call) const {
    fail("only a GPU can be timed");
  }
};

/// The current device of the vendor's driver.
std::shared_ptr<Device> openGpu(const Manifest &manifest);

} // namespace heddle::runtime

#endif // HEDDLE_RUNTIME_DEVICE_H
