//===- Driver.cpp - The CUDA driver or the HIP runtime --------------------===//

#include "Runtime/Driver.h"

#include "Runtime/Error.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <dlfcn.h>

using namespace heddle::runtime;

#define CUDA_CONSTANT(ours, theirs, value) static constexpr int ours = value;
#include "Runtime/DriverApi.def"

void *heddle::runtime::openLibrary(std::span<const char *const> names) {
  // A copy that the process has already, such as PyTorch's, comes first.
  for (int mode : {RTLD_NOW | RTLD_NOLOAD, RTLD_NOW})
    for (const char *name : names)
      if (void *library = dlopen(name, mode))
        return library;
  return nullptr;
}

void *heddle::runtime::openDriverLibrary(bool isCuda) {
  static constexpr std::array kCuda = {"libcuda.so.1"};
  static constexpr std::array kHip = {"libamdhip64.so.7", "libamdhip64.so.6",
                                      "libamdhip64.so.5", "libamdhip64.so",
                                      "/opt/rocm/lib/libamdhip64.so"};
  void *library = isCuda ? openLibrary(kCuda) : openLibrary(kHip);
  if (!library)
    fail(isCuda ? "no NVIDIA driver was found (" : "no HIP runtime was found (",
         dlerror(), "); `heddle run` simulates without one");
  return library;
}

void Driver::bindEntryPoints() {
  void *library = openDriverLibrary(isCuda);
  // A driver older than a suffix has the same function without it.
  auto bind = [&](auto &entry, const char *name, const char *suffix) {
    void *address = dlsym(library, (std::string(name) + suffix).c_str());
    if (!address)
      address = dlsym(library, name);
    // A bundle that uses none of these runs without them.
    bool isOptional =
        std::string_view(name).starts_with("cuTensorMapEncode") ||
        std::string_view(name) == "cuOccupancyMaxActiveClusters" ||
        std::string_view(name) == "hipDeviceGetAttribute";
    if (!address && !isOptional)
      fail("the GPU driver lacks ", name);
    entry = {name, reinterpret_cast<decltype(entry.function)>(address)};
  };
  if (isCuda) {
#define CALL(member, cuda, suffix, hip, ...) bind(member, #cuda, suffix);
#define CUDA_CALL(name, ...) bind(name, #name, "");
#include "Runtime/DriverApi.def"
  } else {
#define CALL(member, cuda, suffix, hip, ...) bind(member, #hip, "");
#define HIP_CALL(name, ...) bind(name, #name, "");
#include "Runtime/DriverApi.def"
  }
}

std::string Driver::attachToCuda() {
  call(cuCtxGetCurrent, &context);
  if (!context) {
    // The primary context is the one that the CUDA runtime, and so PyTorch,
    // uses.
    call(cuDeviceGet, &device, 0);
    call(cuDevicePrimaryCtxRetain, &context, device);
    call(cuCtxSetCurrent, context);
  }
  call(cuCtxGetDevice, &device);
  int major = 0, minor = 0;
  call(cuDeviceGetAttribute, &major, kMajorVersion, device);
  call(cuDeviceGetAttribute, &minor, kMinorVersion, device);
  isBlackwell = major >= 10 && major <= 12;
  return "sm_" + std::to_string(10 * major + minor);
}

std::string Driver::attachToHip() {
  call(hipGetDevice, &device);
  // The struct changes between releases, but always holds "gfx942:xnack-" or
  // the like.
  alignas(std::max_align_t) std::array<char, kHipPropertyBytes> properties{};
  call(hipGetDeviceProperties, properties.data(), device);
  std::string_view text(properties.data(), properties.size());
  size_t start = text.find("gfx");
  if (start == std::string_view::npos)
    fail("the HIP runtime does not name the GPU's chip");
  return std::string(text.substr(
      start, text.find_first_not_of("0123456789abcdefgx", start) - start));
}

bool heddle::runtime::isCompatible(const std::string &target,
                                   const std::string &chip) {
  if (!target.starts_with("sm_") || target.ends_with('a'))
    return target == chip || target == chip + "a";
  // A cubin runs on later minor versions of its major one.
  return target.size() == chip.size() &&
         chip.starts_with(target.substr(0, target.size() - 1)) &&
         target.back() <= chip.back();
}

Driver::Driver(const std::string &target) : isCuda(target.starts_with("sm_")) {
  if (!isCuda && !target.starts_with("gfx"))
    fail("the target '", target, "' is neither NVIDIA's nor AMD's");
  bindEntryPoints();
  call(init, 0U);
  std::string chip = isCuda ? attachToCuda() : attachToHip();
  if (!isCompatible(target, chip))
    fail("this bundle is for ", target, ", but the GPU is ", chip,
         "; make one with --target ", chip);
}

std::string Driver::describeFailure(const char *name, int status) const {
  const char *reason = nullptr;
  if (isCuda)
    cuGetErrorString.function(status, &reason);
  else
    reason = hipGetErrorString.function(status);
  return name + (" failed with error " + std::to_string(status)) + ": " +
         (reason ? reason : "unknown");
}

Handle Driver::load(const std::string &binary,
                    const std::function<std::string()> &readPtx) const {
  void *module = nullptr;
  int status = loadModule.function(&module, binary.data());
  if (!status)
    return {module, {unloadModule.function}};
  std::string problem = describeFailure(loadModule.name, status);
  if (!isCuda)
    fail(problem, "\nnote: Heddle's binaries need ROCm 5.3 or later, and those "
                  "of bundle versions 1 and 2 need 6.3");
  if (readPtx && !within(problem, [&] {
        return loadModule.function(&module, readPtx().c_str());
      }))
    return {module, {unloadModule.function}};
  int version = 0;
  call(cuDriverGetVersion, &version);
  fail(problem, readPtx ? ", and so did the PTX" : "",
       "\nnote: this driver is for CUDA ", version / 1000, ".",
       version % 1000 / 10,
       ", and loads no cubin from a ptxas of a later major version");
}

void Driver::checkCurrent() const {
  void *currentContext = context;
  int currentDevice = device;
  if (isCuda)
    call(cuCtxGetCurrent, &currentContext);
  else
    call(hipGetDevice, &currentDevice);
  if (isCuda && !currentContext)
    call(cuCtxSetCurrent, context);
  else if (currentContext != context || currentDevice != device)
    fail("the bundle was loaded on another device or context than the current "
         "one");
}

void Driver::allowSharedBytes(void *function, int64_t bytes) const {
  constexpr int64_t kWithoutAsking = 48 << 10;
  if (isCuda && bytes > kWithoutAsking)
    call(cuFuncSetAttribute, function, kMaxDynamicShared,
         static_cast<int>(bytes));
}

int64_t Driver::countMultiprocessors() const {
  int count = 0;
  if (isCuda)
    call(cuDeviceGetAttribute, &count, kCudaMultiprocessors, device);
  else
    call(hipDeviceGetAttribute, &count, kHipMultiprocessors, device);
  return count;
}

int64_t Driver::countMultiprocessors(void *function,
                                     const LaunchShape &cluster) const {
  int64_t blocks = int64_t{cluster.grid[0]} * cluster.grid[1] * cluster.grid[2];
  if (!isCuda || blocks == 1)
    return countMultiprocessors();
  int clusters = 0;
  call(cuOccupancyMaxActiveClusters, &clusters, function, &cluster);
  return std::min(countMultiprocessors(), clusters * blocks);
}

void Driver::encode(const TensorMapLayout &layout, TensorMap &map) const {
  map = {};
  if (std::count(layout.extents.begin(), layout.extents.begin() + layout.rank,
                 0))
    return;
  // Zero is all bits clear in every type, so only an element's size matters.
  auto pick = [](int64_t bytes, int64_t least, std::array<int, 4> choices) {
    return choices.at(std::bit_width(static_cast<uint64_t>(bytes / least)));
  };
  int type = pick(layout.elementBytes, 2,
                  {kMapOf1Byte, kMapOf2Bytes, kMapOf4Bytes, kMapOf8Bytes});
  int swizzle = pick(layout.swizzleBytes, 32,
                     {kNoSwizzle, kSwizzle32, kSwizzle64, kSwizzle128});
  int promotion =
      pick(layout.promotionBytes, 64,
           {kNoPromotion, kPromotion64, kPromotion128, kPromotion256});
  if (layout.isIm2col)
    call(cuTensorMapEncodeIm2col, &map, type, layout.rank, layout.base,
         layout.extents.data(), layout.pitches.data(),
         layout.lowerCorner.data(), layout.upperCorner.data(), layout.box[0],
         layout.box[1], layout.steps.data(), kNoInterleave, swizzle, promotion,
         kFillWithZero);
  else
    call(cuTensorMapEncodeTiled, &map, type, layout.rank, layout.base,
         layout.extents.data(), layout.pitches.data(), layout.box.data(),
         layout.steps.data(), kNoInterleave, swizzle, promotion, kFillWithZero);

  // On Blackwell, the driver sets a bit that faults on small tensors with gaps.
  // NVIDIA's release notes for driver 595.71.05 say to clear it.
  constexpr uint64_t kSmallBytes = 128 << 10;
  constexpr unsigned kFaultyBit = 85;
  uint64_t span = layout.extents[0] * layout.elementBytes;
  for (unsigned dim = 1; dim < layout.rank; ++dim)
    span += (layout.extents[dim] - 1) * layout.pitches[dim - 1];
  if (isBlackwell && span < kSmallBytes)
    map.bytes[kFaultyBit / 8] &= ~(std::byte{1} << kFaultyBit % 8);
}

Handle Driver::createBuffer(size_t bytes, const void *contents) const {
  void *data = nullptr;
  // CUDA refuses to allocate nothing.
  call(allocate, &data, std::max<size_t>(bytes, 1));
  Handle buffer(data, {release.function});
  if (contents && bytes)
    call(copyToDevice, data, contents, bytes);
  return buffer;
}
