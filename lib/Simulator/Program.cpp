//===- Program.cpp - A function, compiled for the simulator ---------------===//

#include "Simulator/Program.h"

#include "Simulator/HostLowering.h"
#include "Simulator/Instrument/Instrument.h"
#include "Simulator/Machine/Cluster.h"
#include "Simulator/Machine/Device.h"
#include "Simulator/Machine/Gemm.h"
#include "Simulator/Reference.h"
#include "Support/Refusal.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/TargetSelect.h"
#include <fcntl.h>
#include <unistd.h>

using namespace mlir;
using namespace heddle;
using namespace heddle::sim;

namespace {
/// What host code needs when it calls back.
struct ActiveRun {
  const Chip &chip;
  GlobalMemory &memory;
  ArrayRef<Kernel> kernels;
  const RunOptions &options;
  Report report;
  std::deque<TensorMap> tensorMaps;
};
/// Sends standard output nowhere while it lives, if asked. Either way, what
/// the program has printed is flushed before anything else is.
class MutedOutput {
public:
  explicit MutedOutput(bool mutes) {
    std::fflush(stdout);
    int sink = mutes ? open("/dev/null", O_WRONLY) : -1;
    if (sink < 0)
      return;
    saved = dup(STDOUT_FILENO);
    dup2(sink, STDOUT_FILENO);
    close(sink);
  }
  ~MutedOutput() {
    std::fflush(stdout);
    if (saved < 0)
      return;
    dup2(saved, STDOUT_FILENO);
    close(saved);
  }
  MutedOutput(const MutedOutput &) = delete;
  MutedOutput &operator=(const MutedOutput &) = delete;

private:
  int saved = -1;
};

} // namespace

static thread_local ActiveRun *active;

static const TensorMap *encodeTensorMap(const uint64_t *words) {
  auto narrow = [](uint64_t word) -> uint32_t {
    return std::min<uint64_t>(word, UINT32_MAX);
  };
  TensorMap &map = active->tensorMaps.emplace_back();
  map.rank = *words++;
  map.base = words[0] + words[1];
  map.elementBytes = narrow(words[2]);
  map.swizzleBytes = narrow(words[3]);
  map.promotionBytes = narrow(words[4]);
  std::span extents(words + 5, map.rank);
  const uint64_t *pitches = extents.data() + map.rank,
                 *box = pitches + map.rank - 1;
  std::ranges::copy(extents, map.extents.begin());
  std::copy(pitches, box, map.pitches.begin());
  std::transform(box, box + map.rank, map.box.begin(), narrow);
  // The driver takes no empty tensor, so the launcher leaves its map blank.
  if (llvm::is_contained(extents, 0))
    map = {.magic = 0};
  return &map;
}

static void launchKernel(const uint64_t *words) {
  const Kernel &kernel = active->kernels[words[0]];
  LaunchConfig config{{words[1], words[2], words[3]},
                      {words[4], words[5], words[6]},
                      words[10],
                      words + 11,
                      {words[7], words[8], words[9]},
                      active->options.isSerial};
  for (auto [index, argument] : llvm::enumerate(kernel.arguments))
    if (argument.kind == Kernel::Argument::Kind::TensorMap &&
        llvm::none_of(active->tensorMaps,
                      [word = config.arguments[index]](const TensorMap &map) {
                        return reinterpret_cast<uint64_t>(&map) == word;
                      }))
      abandonRun("a kernel's tensor map does not come from @heddle_tensor_map");
  active->report.merge(launch(active->chip, active->memory, kernel, config,
                              active->options.blockShare));
}

static void runGemm(const uint64_t *words) {
  auto input = static_cast<Element>(words[0]);
  Gemm gemm{input,
            input == Element::F64 ? input : Element::F32,
            {words[1] + words[2], words[4] + words[5], words[7] + words[8]},
            {words[3], words[6], words[9]},
            words[10],
            words[11],
            words[12],
            words[13] != 0,
            words[14] != 0,
            words[15] != 0};
  if (!gemm.isLegal())
    abandonRun("the library's product is given a pitch shorter than a column, "
               "or a size of 2^31 or more");
  for (auto [matrix, address] : llvm::enumerate(gemm.addresses))
    if (uint64_t span = gemm.getSpan(matrix);
        span && (!active->memory.find(address) ||
                 active->memory.find(address) !=
                     active->memory.find(address + span - 1)))
      abandonRun("the library's product is given a matrix that is not within "
                 "one buffer");
  gemm.run();
  ++active->report.instructions["library.gemm"];
}

static void *allocate(uint64_t bytes) {
  void *data = active->memory.allocate(bytes);
  if (!data)
    abandonRun("the program allocates more than the simulator's 16 GiB");
  return data;
}

/// LLVM calls this to make a float of 16 bits, and expects it in the low bits
/// of one of 32.
template <typename Wide, auto getFormat>
static float narrowFloat(Wide value) {
  APFloat number(value);
  bool inexact = false;
  number.convert(getFormat(), llvm::RoundingMode::NearestTiesToEven, &inexact);
  return llvm::bit_cast<float>(
      static_cast<uint32_t>(number.bitcastToAPInt().getZExtValue()));
}

static llvm::orc::SymbolMap getRuntime(llvm::orc::MangleAndInterner intern) {
  llvm::orc::SymbolMap map;
  auto bind = [&](StringRef name, auto function) {
    map[intern(name)] = {llvm::orc::ExecutorAddr::fromPtr(+function),
                         llvm::JITSymbolFlags::Exported};
  };
  bind(symbols::kReadSpecial, [](uint32_t special, uint32_t dim) {
    return Cluster::getCurrent().readSpecial(static_cast<Special>(special),
                                             dim);
  });
  bind(symbols::kAccess, [](uint32_t site, uint64_t address) {
    return Cluster::getCurrent().access(site, address);
  });
  bind(symbols::kCopyAsync,
       [](uint32_t site, uint64_t to, uint64_t from, uint32_t bytes) {
         Cluster::getCurrent().copyAsync(site, to, from, bytes);
       });
  bind(symbols::kMakeBuffer, [](uint64_t base, uint64_t bytes) {
    return Cluster::getCurrent().makeBuffer(base, bytes);
  });
  bind(symbols::kAccessBuffer,
       [](uint32_t site, uint64_t pointer, uint32_t offset) {
         return Cluster::getCurrent().accessBuffer(site, pointer, offset);
       });
  bind(symbols::kLoadToShared,
       [](uint32_t site, uint64_t to, uint64_t from, uint32_t isBuffer) {
         Cluster::getCurrent().loadToShared(site, to, from, isBuffer);
       });
  bind(symbols::kExecute, [](uint32_t site, std::byte *operands) {
    if (site != kNoSite)
      Cluster::getCurrent().execute(site, operands);
  });
  bind(symbols::kEncodeTensorMap, encodeTensorMap);
  bind(symbols::kCountMultiprocessors,
       [] { return active->chip.multiprocessors; });
  bind(symbols::kLaunch, launchKernel);
  bind(symbols::kGemm, runGemm);
  bind(symbols::kAdopt,
       [](void *data, uint64_t bytes) { active->memory.adopt(data, bytes); });
  bind(symbols::kNeedsPatch, [](int64_t row, int64_t column) -> int64_t {
    return !active->options.needsPatch ||
           active->options.needsPatch(row, column);
  });
  bind("_mlir_memref_to_llvm_alloc", allocate);
  bind("_mlir_memref_to_llvm_free",
       [](void *data) { active->memory.release(data); });

  // A failed cf.assert prints its message with this.
  bind("puts", abandonRun);

  bind("__truncsfbf2", narrowFloat<float, APFloat::BFloat>);
  bind("__truncdfbf2", narrowFloat<double, APFloat::BFloat>);
  bind("__truncdfhf2", narrowFloat<double, APFloat::IEEEhalf>);
  bind("powif", [](float base, int power) {
    return std::pow(base, static_cast<float>(power));
  });
  bind("powi", [](double base, int power) { return std::pow(base, power); });
  bind("rsqrtf", [](float value) { return 1 / std::sqrt(value); });
  bind("rsqrt", [](double value) { return 1 / std::sqrt(value); });
  return map;
}

ArrayRef<StringRef> sim::getPrintLibraries() {
  static constexpr std::array<StringRef, 2> kPaths = {
      HEDDLE_LLVM_LIBRARIES "/libmlir_runner_utils.so",
      HEDDLE_LLVM_LIBRARIES "/libmlir_c_runner_utils.so"};
  return kPaths;
}

static llvm::Expected<std::unique_ptr<ExecutionEngine>>
createEngine(ModuleOp module, bool isLongRunning, bool prints) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto builder = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!builder)
    return builder.takeError();
  builder->setCodeGenOptLevel(isLongRunning ? llvm::CodeGenOptLevel::Default
                                            : llvm::CodeGenOptLevel::None);
  auto machine = builder->createTargetMachine();
  if (!machine)
    return machine.takeError();
  auto optimize =
      makeOptimizingTransformer(isLongRunning ? 2 : 0, 0, machine->get());
  ExecutionEngineOptions options;
  options.transformer = optimize;
  if (prints) {
    for (StringRef library : getPrintLibraries())
      if (!llvm::sys::fs::exists(library))
        return llvm::createStringError("this program prints, which needs " +
                                       library);
    options.sharedLibPaths = getPrintLibraries();
  }
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(module, options, std::move(*machine));
  if (engine)
    (*engine)->registerSymbols(getRuntime);
  return engine;
}

Program::Program(const Chip &chip) : chip(&chip) {}
Program::Program(Program &&) noexcept = default;
Program::~Program() = default;

llvm::Expected<Program> Program::compile(OwningOpRef<ModuleOp> module,
                                         StringRef name, const Chip &chip) {
  auto function = module->lookupSymbol<func::FuncOp>(name);
  if (!function || function.isExternal())
    return refuse(*module, "this module has no function @" + name);
  Program program(chip);
  program.type = function.getFunctionType();
  if (llvm::Error error = checkSignature(function))
    return error;

  bool isLongRunning = false;
  llvm::Expected<LoweredHost> host = lowerHost(
      function, [&] { isLongRunning = restructureReductions(*module); });
  if (!host)
    return host.takeError();
  auto getEntryName = [](size_t index) {
    return "heddle_kernel_" + std::to_string(index);
  };
  for (auto [index, lowered] : llvm::enumerate(host->kernels)) {
    llvm::Expected<Kernel> kernel =
        instrumentKernel(lowered, *module, getEntryName(index), chip);
    if (!kernel)
      return kernel.takeError();
    program.kernels.push_back(std::move(*kernel));
  }

  if (llvm::Error error = createEngine(*module, isLongRunning, host->prints)
                              .moveInto(program.engine))
    return error;
  if (llvm::Error error =
          program.engine
              ->lookupPacked(("_mlir_ciface_" + symbols::kEntry).str())
              .moveInto(program.entry))
    return error;
  for (auto [index, kernel] : llvm::enumerate(program.kernels)) {
    llvm::Expected<void *> address =
        program.engine->lookup(getEntryName(index));
    if (!address)
      return address.takeError();
    kernel.entry = reinterpret_cast<decltype(kernel.entry)>(*address);
    for (Kernel::Global &global : kernel.globals)
      if (llvm::Error error =
              program.engine->lookup(global.symbol).moveInto(global.address))
        return error;
    kernel.runsInStep =
        host->prints || llvm::any_of(kernel.sites, [](const Site &site) {
          return site.kind == Site::Kind::Print;
        });
    kernel.runsInOrder |= kernel.runsInStep;
  }
  return program;
}

bool Program::usesTf32() const {
  return llvm::any_of(kernels, [](const Kernel &kernel) {
    return llvm::any_of(kernel.sites, [](const Site &site) {
      return site.mma.a == Element::TF32;
    });
  });
}

llvm::Expected<SmallVector<Array>>
Program::allocateArguments(GlobalMemory &memory, ArrayRef<Shape> shapes) const {
  SmallVector<Array> arguments;
  for (auto [argumentType, shape] : llvm::zip_equal(type.getInputs(), shapes))
    if (llvm::Error error = Array::allocate(memory, argumentType, shape)
                                .moveInto(arguments.emplace_back()))
      return error;
  return arguments;
}

RunResult Program::run(GlobalMemory &memory, ArrayRef<Array> arguments,
                       const RunOptions &options) const {
  constexpr size_t kHeaderWords = 3;
  std::vector<std::vector<int64_t>> descriptors;
  for (const Array &array : arguments) {
    auto base = reinterpret_cast<int64_t>(array.base);
    descriptors.push_back({base, base, array.offset});
    llvm::append_range(descriptors.back(), array.shape);
    llvm::append_range(descriptors.back(), array.strides);
  }
  for (Type result : type.getResults())
    descriptors.emplace_back(kHeaderWords + 2 * getStaticShape(result).size());
  auto pointers = llvm::map_to_vector(
      descriptors, [](std::vector<int64_t> &words) { return words.data(); });
  auto packed = llvm::map_to_vector(pointers, [](int64_t *&pointer) {
    return static_cast<void *>(&pointer);
  });

  ActiveRun run{*chip, memory, kernels, options};
  active = &run;
  {
    MutedOutput muted(options.mutesPrinting);
    entry(packed.data());
  }
  active = nullptr;

  RunResult result{{}, std::move(run.report)};
  for (auto [resultType, words] :
       llvm::zip(type.getResults(),
                 llvm::drop_begin(descriptors, arguments.size()))) {
    size_t rank = getStaticShape(resultType).size();
    result.results.push_back({getElementTypeOrSelf(resultType),
                              Shape(ArrayRef(words).slice(kHeaderWords, rank)),
                              Shape(ArrayRef(words).take_back(rank)), words[2],
                              llvm::bit_cast<std::byte *>(words[1])});
  }
  return result;
}
