//===- Gpu.cpp - A bundle's kernels on a GPU ------------------------------===//

#include "Runtime/Blas.h"
#include "Runtime/Device.h"

#include <algorithm>

using namespace heddle::runtime;

namespace {
class Gpu : public Device {
public:
  explicit Gpu(const Manifest &manifest)
      : driver(manifest.target), isCuda(manifest.target.starts_with("sm_")) {
    if (!manifest.binary.empty())
      module = driver.load(manifest.binary, manifest.readCode);
  }

  void *prepare(const Variant &variant) override {
    void *function = nullptr;
    if (!variant.gemm) {
      driver.call(driver.getFunction, &function, module.get(),
                  variant.kernel.c_str());
      driver.allowSharedBytes(function, variant.sharedBytes);
    } else if (!blas) {
      blas.emplace(isCuda);
    }
    return function;
  }
  int64_t countMultiprocessors(void *kernel,
                               const LaunchShape &cluster) const override {
    return kernel ? driver.countMultiprocessors(kernel, cluster)
                  : driver.countMultiprocessors();
  }
  void checkCurrent() const override { driver.checkCurrent(); }

  Handle createBuffer(size_t bytes, const void *contents) override {
    return driver.createBuffer(bytes, contents);
  }
  void copyToHost(void *to, const void *from, size_t bytes) const override {
    driver.call(driver.copyToHost, to, const_cast<void *>(from), bytes);
  }
  void encode(const TensorMapLayout &layout, TensorMap &map) const override {
    driver.encode(layout, map);
  }

  void launch(void *kernel, const LaunchShape &shape,
              std::span<void *> parameters) override {
    driver.call(driver.launchKernel, kernel, shape.grid[0], shape.grid[1],
                shape.grid[2], shape.block[0], shape.block[1], shape.block[2],
                shape.sharedBytes, shape.stream, parameters.data(), nullptr);
  }
  void multiply(const GemmSpec &spec, std::span<const HeddleTensor> arguments,
                std::array<uintptr_t, 3> buffers, void *stream) override {
    blas->multiply(spec, arguments, buffers, stream);
  }
  void finish() const override { driver.call(driver.waitForStream, nullptr); }
  double measure(const std::function<void()> &call) const override;

private:
  Driver driver;
  bool isCuda;
  Handle module;
  /// Set if a launch calls it.
  std::optional<Blas> blas;
};
} // namespace

double Gpu::measure(const std::function<void()> &call) const {
  constexpr int kWarmUps = 5, kRuns = 25;
  std::array<Handle, kRuns + 1> events;
  for (Handle &event : events) {
    void *handle = nullptr;
    driver.call(driver.createEvent, &handle, 0U);
    event = Handle(handle, {driver.destroyEvent.function});
  }
  // Nothing waits in between, so the queue stays ahead of the device.
  for (int i = -kWarmUps; i <= kRuns; ++i) {
    call();
    if (i >= 0)
      driver.call(driver.recordEvent, events[i].get(), nullptr);
  }
  driver.call(driver.waitForStream, nullptr);
  std::array<float, kRuns> times;
  for (int i = 0; i < kRuns; ++i)
    driver.call(driver.getElapsedTime, &times[i], events[i].get(),
                events[i + 1].get());
  std::ranges::sort(times);
  return times[kRuns / 2];
}

std::shared_ptr<Device> heddle::runtime::openGpu(const Manifest &manifest) {
  return std::make_shared<Gpu>(manifest);
}
