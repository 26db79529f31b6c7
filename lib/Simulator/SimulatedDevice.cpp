//===- SimulatedDevice.cpp - Running a bundle in the simulator ------------===//

#include "Simulator/SimulatedDevice.h"

#include "Simulator/Machine/Gemm.h"

#include <cstring>

using namespace heddle;
using namespace heddle::sim;
using runtime::fail;

TensorMap sim::encodeTensorMap(const runtime::TensorMapLayout &layout) {
  // What is too large stays so, for the map's check to find.
  auto cut = [](int64_t bytes) {
    return static_cast<uint16_t>(std::min<uint64_t>(bytes, UINT16_MAX));
  };
  TensorMap map{.rank = layout.rank,
                .elementBytes = cut(layout.elementBytes),
                .base = reinterpret_cast<uint64_t>(layout.base),
                .extents = layout.extents,
                .box = layout.box,
                .swizzleBytes = cut(layout.swizzleBytes),
                .promotionBytes = cut(layout.promotionBytes)};
  std::copy_n(layout.pitches.begin(), map.pitches.size(), map.pitches.begin());
  if (layout.isIm2col)
    map.setWindow(layout.lowerCorner.data(), layout.upperCorner.data(),
                  layout.steps.data());
  return llvm::is_contained(std::span(layout.extents).first(layout.rank), 0)
             ? TensorMap{.magic = 0}
             : map;
}

void *SimulatedDevice::prepare(const runtime::Variant &variant) {
  if (variant.gemm)
    return nullptr;
  auto kernel = std::ranges::find(kernels, variant.kernel, &Kernel::name);
  if (kernel == kernels.end())
    fail("the bundle's code has no kernel ", variant.kernel);
  if (!std::ranges::equal(kernel->parameters, variant.parameters,
                          [](const auto &taken, const auto &given) {
                            return given.kind ==
                                           runtime::Parameter::Kind::TensorMap
                                       ? taken.bytes == sizeof(TensorMap)
                                       : taken.bytes <= sizeof(Word);
                          }))
    fail(variant.kernel, " has other parameters than the manifest gives it");
  return &*kernel;
}

runtime::Handle SimulatedDevice::createBuffer(size_t bytes,
                                              const void *contents) {
  std::byte *data = memory.allocate(bytes);
  if (!data)
    fail("the bundle needs more than the simulator's ",
         GlobalMemory::kMaxBytes >> 30, " GiB");
  if (contents)
    std::memcpy(data, contents, bytes);
  // It lasts as long as the device.
  return {data, {[](void *) { return 0; }}};
}

void SimulatedDevice::copyToHost(void *to, const void *from,
                                 size_t bytes) const {
  std::memcpy(to, from, bytes);
}

void SimulatedDevice::encode(const runtime::TensorMapLayout &layout,
                             runtime::TensorMap &map) const {
  map = std::bit_cast<runtime::TensorMap>(encodeTensorMap(layout));
}

void SimulatedDevice::launch(void *kernel, const runtime::LaunchShape &shape,
                             std::span<void *> parameters) {
  LaunchConfig config{{shape.grid[0], shape.grid[1], shape.grid[2]},
                      {shape.block[0], shape.block[1], shape.block[2]},
                      shape.sharedBytes,
                      parameters.data()};
  report.merge(
      sim::launch(chip, memory, *static_cast<Kernel *>(kernel), config));
}

void SimulatedDevice::multiply(const runtime::GemmSpec &spec,
                               std::span<const HeddleTensor> arguments,
                               std::array<uintptr_t, 3> buffers, void *) {
  auto get = [&](const runtime::Expression &value) {
    return static_cast<uint64_t>(value.evaluate(arguments));
  };
  Element input = std::array{Element::F16, Element::BF16, Element::F32,
                             Element::F64}[static_cast<size_t>(spec.types)];
  Gemm gemm{input,
            input == Element::F64 ? input : Element::F32,
            {},
            {},
            get(spec.m),
            get(spec.n),
            get(spec.k),
            get(spec.transposesA) != 0,
            get(spec.transposesB) != 0,
            get(spec.beta) != 0};
  for (size_t i = 0; i < buffers.size(); ++i) {
    gemm.addresses[i] = buffers[i] + get(spec.matrices[i].offset);
    gemm.pitches[i] = get(spec.matrices[i].pitch);
  }
  if (const char *problem = gemm.check(memory))
    fail(problem);
  gemm.run();
  ++report.instructions["library.gemm"];
}
