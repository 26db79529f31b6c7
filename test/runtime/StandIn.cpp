//===- StandIn.cpp - The CUDA driver and HIP, without a GPU ---------------===//
//
// It ends the process with status 70 on any call that the real one would
// reject, and on a leak. The environment steers it:
//
//   STAND_IN_CHIP      the device: sm_80 by default, or gfx942 for HIP
//   STAND_IN_SMS       its multiprocessors; 4 by default
//   STAND_IN_CLUSTERS  the clusters that fit at once; 1000 by default
//   STAND_IN_IS_OLD    it loads PTX, and refuses a cubin
//   STAND_IN_BUNDLES   a folder of bundles, whose kernels it then simulates
//   STAND_IN_LOG       a file to list the calls in
//   STAND_IN_GRIDS     a file to list the first size of each grid in
//   STAND_IN_FAIL      CALL=STATUS, CALL=hang or CALL=crash
//   STAND_IN_FAIL_IN   fail only in a bundle whose path has this in it
//   STAND_IN_STREAM    the stream that launches must use; 0 by default
//   STAND_IN_HOST      kernels may also use host memory
//
//===----------------------------------------------------------------------===//

#include "test/runtime/StandInKernels.h"

#include "Simulator/Machine/TensorMap.h"

#include <cstring>
#include <fstream>
#include <list>
#include <set>
#include <unistd.h>

using namespace heddle;

static std::string_view getSetting(const char *name,
                                   const char *otherwise = "") {
  const char *value = std::getenv(name);
  return value ? value : otherwise;
}

static void require(bool holds, const char *rule) {
  if (holds)
    return;
  std::fprintf(stderr, "stand-in: broken rule: %s\n", rule);
  std::_Exit(70);
}

namespace {
struct Function {
  const sim::Kernel *kernel;
  const Chip *chip;
  unsigned sharedLimit;
};
struct Module {
  std::unique_ptr<test::StandInKernels> kernels;
  std::list<Function> functions;
};
struct Event {
  bool isRecorded = false, isComplete = false;
};

struct Device {
  ~Device() {
    require(allocations.empty() && events.empty() && modules.empty(),
            "nothing leaks");
  }
  bool isCuda = false, isInitialized = false, isRetained = false;
  /// Whether work has been queued and not waited for.
  bool isBusy = false;
  std::string folder;
  sim::GlobalMemory memory;
  std::set<void *> allocations;
  std::set<Module *> modules;
  std::set<Event *> events;
};
} // namespace

static Device device;
static thread_local void *currentContext;

static void log(std::string_view line, const char *setting) {
  if (std::string path(getSetting(setting)); !path.empty())
    std::ofstream(path, std::ios::app) << line << "\n";
}

/// Logs a call, checks its place in the order, and runs `body` unless told to
/// fail.
template <typename Body>
static int enter(std::string_view name, bool needsContext, Body body) {
  log(name, "STAND_IN_LOG");
  require(device.isInitialized || name.ends_with("Init"), "initialise first");
  require(!needsContext || !device.isCuda || currentContext,
          "make a context current");
  std::string_view failure = getSetting("STAND_IN_FAIL");
  if (failure.substr(0, failure.find('=')) != name ||
      device.folder.find(getSetting("STAND_IN_FAIL_IN")) == std::string::npos) {
    body();
    return 0;
  }
  while (failure.ends_with("hang"))
    pause();
  if (failure.ends_with("crash"))
    std::abort();
  return std::stoi(std::string(failure.substr(name.size() + 1)));
}

static int initialize(const char *name, unsigned flags) {
  return enter(name, false, [&] {
    require(flags == 0, "the flags of init are 0");
    device.isInitialized = true;
    device.isCuda = name[0] == 'c';
  });
}

static int loadModule(const char *name, Module **module, const void *image) {
  constexpr int kInvalidImage = 200;
  bool isBinary = std::memcmp(image, "\177ELF", 4) == 0;
  if (isBinary && !getSetting("STAND_IN_IS_OLD").empty())
    return kInvalidImage;
  return enter(name, true, [&] {
    require(isBinary ||
                std::strstr(static_cast<const char *>(image), "\n.target sm_"),
            "a module is an ELF file, or PTX");
    device.modules.insert(*module = new Module);
    if (std::string_view root = getSetting("STAND_IN_BUNDLES"); !root.empty()) {
      (*module)->kernels = test::StandInKernels::find(root, image);
      require((*module)->kernels != nullptr, "the binary is that of a bundle");
      device.folder = (*module)->kernels->getFolder();
    }
  });
}

static int unloadModule(const char *name, Module *module) {
  return enter(name, true, [&] {
    require(device.modules.erase(module), "unload a loaded module");
    delete module;
  });
}

static int getFunction(const char *name, Function **function, Module *module,
                       const char *kernel) {
  return enter(name, true, [&] {
    require(device.modules.contains(module), "look in a loaded module");
    *function = &module->functions.emplace_back(
        Function{nullptr, nullptr, device.isCuda ? 48U << 10 : UINT32_MAX});
    if (!module->kernels)
      return;
    (*function)->kernel = module->kernels->lookup(kernel);
    (*function)->chip = &module->kernels->getChip();
    require((*function)->kernel, "the module has that kernel");
  });
}

static void simulate(const Function &function, sim::LaunchConfig config,
                     void **parameters) {
  const sim::Kernel &kernel = *function.kernel;
  std::set<uint64_t, std::greater<>> pointers;
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    if (kernel.parameters[i].bytes == sizeof(sim::TensorMap))
      pointers.insert(static_cast<sim::TensorMap *>(parameters[i])->base);
    else if (kernel.parameters[i].bytes == sizeof(uint64_t))
      pointers.insert(*static_cast<uint64_t *>(parameters[i]));
  }
  // Smaller words are sizes.
  std::erase_if(pointers, [](uint64_t word) { return word < 1 << 20; });
  // The extent of host memory is unknown, so each buffer reaches to the next.
  sim::GlobalMemory host;
  uint64_t next = UINT64_MAX;
  for (uint64_t pointer : pointers)
    host.adopt(
        std::bit_cast<void *>(pointer),
        std::min<uint64_t>(std::exchange(next, pointer) - pointer, 1 << 24));
  config.parameters = parameters;
  sim::Report report =
      sim::launch(*function.chip,
                  getSetting("STAND_IN_HOST").empty() ? device.memory : host,
                  kernel, config);
  require(report.hazards.empty(),
          report.hazards.empty() ? "" : report.hazards.front().message.c_str());
}

static int launchKernel(const char *name, Function *function,
                        sim::LaunchConfig config, void *stream,
                        void **parameters, void **extra) {
  return enter(name, true, [&] {
    require(parameters && !extra, "pass parameters one way");
    require(sim::getVolume(config.grid) > 0, "a grid is not empty");
    require(config.dynamicSharedBytes <= function->sharedLimit,
            "ask for large shared memory");
    require(
        reinterpret_cast<uintptr_t>(stream) ==
            std::strtoull(std::string(getSetting("STAND_IN_STREAM")).c_str(),
                          nullptr, 0),
        "use the caller's stream");
    device.isBusy = true;
    log(std::to_string(config.grid[0]), "STAND_IN_GRIDS");
    if (function->kernel)
      simulate(*function, config, parameters);
  });
}

static int allocate(const char *name, void **data, size_t bytes) {
  constexpr int kOutOfMemory = 2;
  int status = enter(name, true, [&] {
    require(bytes > 0, "allocate something");
    *data = device.memory.allocate(bytes);
    if (*data)
      device.allocations.insert(*data);
  });
  return status || *data ? status : kOutOfMemory;
}

static int release(const char *name, void *data) {
  return enter(name, true, [&] {
    require(device.allocations.erase(data), "free an allocation");
    device.memory.release(data);
  });
}

static int copy(const char *name, void *to, const void *from, size_t bytes,
                bool toDevice) {
  return enter(name, true, [&] {
    auto address = reinterpret_cast<uint64_t>(toDevice ? to : from);
    sim::Buffer *buffer = device.memory.find(address);
    require(buffer && buffer == device.memory.find(address + bytes),
            "copy within an allocation");
    require(toDevice || !device.isBusy, "wait before reading results");
    std::memcpy(to, from, bytes);
  });
}

static int waitForStream(const char *name) {
  return enter(name, true, [] {
    device.isBusy = false;
    for (Event *event : device.events)
      event->isComplete = event->isRecorded;
  });
}

static int createEvent(const char *name, Event **event) {
  return enter(name, true, [&] { device.events.insert(*event = new Event); });
}

static int destroyEvent(const char *name, Event *event) {
  return enter(name, true, [&] {
    require(device.events.erase(event), "destroy an event");
    delete event;
  });
}

static int recordEvent(const char *name, Event *event) {
  return enter(name, true, [&] { *event = {true, false}; });
}

static int getElapsedTime(const char *name, float *milliseconds, Event *start,
                          Event *end) {
  return enter(name, true, [&] {
    require(start->isComplete && end->isComplete,
            "wait for events before reading them");
    // Nothing is timed here; tests know this number.
    *milliseconds = 0.125;
  });
}

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define BOTH(cuda, hip, parameters, call)                                      \
  int cuda parameters { return call; }                                         \
  int hip parameters { return call; }

/// Sets what both kinds of tensor map have.
static void startMap(sim::TensorMap *map, unsigned type, unsigned rank,
                     void *base, const uint64_t *extents,
                     const uint64_t *pitches, unsigned swizzle,
                     unsigned promotion) {
  require(reinterpret_cast<uintptr_t>(map) % 64 == 0, "align a tensor map");
  require(type <= 5 && rank - 1 < sim::TensorMap::kMaxRank,
          "encode a map of integers");
  *map = {.rank = rank,
          .elementBytes = std::array{1U, 2U, 4U, 4U, 8U, 8U}[type],
          .base = reinterpret_cast<uint64_t>(base),
          .swizzleBytes = swizzle ? 16U << swizzle : 0,
          .promotionBytes =
              static_cast<uint16_t>(promotion ? 32U << promotion : 0)};
  std::copy_n(extents, rank, map->extents.begin());
  std::copy_n(pitches, rank - 1, map->pitches.begin());
  require(!swizzle || map->base % 128 == 0,
          "align a swizzled tensor to 128 bytes");
}

extern "C" {
BOTH(cuInit, hipInit, (unsigned flags), initialize(__func__, flags))
BOTH(cuModuleLoadData, hipModuleLoadData, (Module * *module, const void *image),
     loadModule(__func__, module, image))
BOTH(cuModuleUnload, hipModuleUnload, (Module * module),
     unloadModule(__func__, module))
BOTH(cuModuleGetFunction, hipModuleGetFunction,
     (Function * *function, Module *module, const char *name),
     getFunction(__func__, function, module, name))
BOTH(cuLaunchKernel, hipModuleLaunchKernel,
     (Function * function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
      unsigned by, unsigned bz, unsigned shared, void *stream,
      void **parameters, void **extra),
     launchKernel(__func__, function,
                  {{gx, gy, gz}, {bx, by, bz}, shared, nullptr}, stream,
                  parameters, extra))
BOTH(cuMemAlloc_v2, hipMalloc, (void **data, size_t bytes),
     allocate(__func__, data, bytes))
BOTH(cuMemFree_v2, hipFree, (void *data), release(__func__, data))
BOTH(cuMemcpyHtoD_v2, hipMemcpyHtoD, (void *to, const void *from, size_t bytes),
     copy(__func__, to, from, bytes, true))
BOTH(cuMemcpyDtoH_v2, hipMemcpyDtoH, (void *to, const void *from, size_t bytes),
     copy(__func__, to, from, bytes, false))
BOTH(cuStreamSynchronize, hipStreamSynchronize, (void *),
     waitForStream(__func__))
BOTH(cuEventCreate, hipEventCreateWithFlags, (Event * *event, unsigned),
     createEvent(__func__, event))
BOTH(cuEventDestroy_v2, hipEventDestroy, (Event * event),
     destroyEvent(__func__, event))
BOTH(cuEventRecord, hipEventRecord, (Event * event, void *),
     recordEvent(__func__, event))
// Without its suffix, as drivers before CUDA 12.8 have it.
BOTH(cuEventElapsedTime, hipEventElapsedTime,
     (float *time, Event *start, Event *end),
     getElapsedTime(__func__, time, start, end))

const char *hipGetErrorString(int status) {
  return status == 2 ? "out of memory" : "planted failure";
}
int cuGetErrorString(int status, const char **text) {
  *text = hipGetErrorString(status);
  return 0;
}
int cuDeviceGet(int *id, int ordinal) {
  return enter(__func__, false, [&] { *id = ordinal; });
}
int cuDeviceGetAttribute(int *value, int attribute, int) {
  return enter(__func__, false, [&] {
    if (attribute == 16) {
      *value = std::stoi(std::string(getSetting("STAND_IN_SMS", "4")));
      return;
    }
    require(attribute == 75 || attribute == 76, "ask for a known attribute");
    int version =
        std::stoi(std::string(getSetting("STAND_IN_CHIP", "sm_80").substr(3)));
    *value = attribute == 75 ? version / 10 : version % 10;
  });
}
int cuDevicePrimaryCtxRetain(void **context, int) {
  return enter(__func__, false, [&] {
    device.isRetained = true;
    *context = &device;
  });
}
int cuCtxGetCurrent(void **context) {
  return enter(__func__, false, [&] { *context = currentContext; });
}
int cuCtxSetCurrent(void *context) {
  return enter(__func__, false, [&] {
    require(device.isRetained, "retain a context first");
    currentContext = context;
  });
}
int cuCtxGetDevice(int *id) {
  return enter(__func__, true, [&] { *id = 0; });
}
int cuFuncSetAttribute(Function *function, int attribute, int value) {
  return enter(__func__, true, [&] {
    require(attribute == 8, "set only the dynamic shared size");
    function->sharedLimit = value;
  });
}
int cuOccupancyMaxActiveClusters(int *count, Function *function,
                                 const unsigned *config) {
  return enter(__func__, true, [&] {
    require(config[6] <= function->sharedLimit, "ask for large shared memory");
    *count = std::stoi(std::string(getSetting("STAND_IN_CLUSTERS", "1000")));
  });
}
int cuDriverGetVersion(int *version) {
  return enter(__func__, false, [&] { *version = 12040; });
}
int cuTensorMapEncodeTiled(sim::TensorMap *map, unsigned type, unsigned rank,
                           void *base, const uint64_t *extents,
                           const uint64_t *pitches, const unsigned *box,
                           const unsigned *steps, int interleave,
                           unsigned swizzle, unsigned promotion, int fill) {
  return enter(__func__, true, [&] {
    startMap(map, type, rank, base, extents, pitches, swizzle, promotion);
    require(!interleave && !fill &&
                std::all_of(steps, steps + rank,
                            [](unsigned step) { return step == 1; }),
            "encode a plain map");
    std::copy_n(box, rank, map->box.begin());
    require(map->check().empty(), map->check().c_str());
  });
}
int cuTensorMapEncodeIm2col(sim::TensorMap *map, unsigned type, unsigned rank,
                            void *base, const uint64_t *extents,
                            const uint64_t *pitches, const int *lower,
                            const int *upper, unsigned channels,
                            unsigned pixels, const unsigned *steps,
                            int interleave, unsigned swizzle,
                            unsigned promotion, int fill) {
  return enter(__func__, true, [&] {
    startMap(map, type, rank, base, extents, pitches, swizzle, promotion);
    require(!interleave && !fill, "encode a plain map");
    map->box = {channels, pixels};
    map->setWindow(lower, upper, steps);
    require(map->check().empty(), map->check().c_str());
  });
}
int hipDeviceGetAttribute(int *value, int attribute, int) {
  return enter(__func__, true, [&] {
    require(attribute == 63, "ask for a known attribute");
    *value = std::stoi(std::string(getSetting("STAND_IN_SMS", "4")));
  });
}
int hipGetDevice(int *id) {
  return enter(__func__, true, [&] { *id = 0; });
}
int hipGetDeviceProperties(char *properties, int) {
  return enter(__func__, true, [&] {
    std::string chip =
        std::string(getSetting("STAND_IN_CHIP", "gfx942")) + ":sramecc+:xnack-";
    std::memcpy(properties + 396, chip.c_str(), chip.size() + 1);
  });
}
}
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
