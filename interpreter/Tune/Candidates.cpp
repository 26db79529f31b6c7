//===- Candidates.cpp - Compiling the points of a search ------------------===//

#include "interpreter/Tune/Candidates.h"

#include "CodeGen/Backend.h"
#include "CodeGen/Finish.h"
#include "CodeGen/Resources.h"
#include "Driver/Bundling.h"
#include "Driver/Estimating.h"
#include "Driver/Files.h"
#include "Simulator/Host/Shapes.h"
#include "Support/Calls.h"
#include "Support/Passes.h"
#include "Support/TextFile.h"
#include "interpreter/Tune/Kit.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::tune;
using llvm::Error;
using llvm::formatv;

/// Holds the reason, in place of kEntryFile.
static constexpr StringLiteral kRefusalFile = "refused.txt";

std::string tune::describe(const TunedEntry &candidate) {
  std::string text = candidate.schedule;
  for (const auto &[name, value] : candidate.knobs)
    if (value != "false")
      text += formatv(" {0}={1}", name, value);
  return text;
}

Error tune::writeText(StringRef folder, StringRef name, StringRef text) {
  if (std::error_code code = llvm::sys::fs::create_directories(folder))
    return llvm::createFileError(folder, code);
  return writeFile((folder + "/" + name).str(),
                   [&](raw_ostream &os) { os << text; });
}

std::string tune::hashText(StringRef text) {
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true, 16);
}

namespace {
/// The search for one layer.
struct LayerSearch {
  Error findSpaces();
  Error addSpace(Chooser &chooser, const CatalogEntry &entry);
  /// The payload with only the subject's function, and what that calls.
  llvm::Expected<Payload> parsePayload() const;
  Error compileReference() const;
  Error compile(const Point &point) const;
  /// Returns how many of `round` are legal.
  llvm::Expected<size_t> compileAll(ArrayRef<Point> round, size_t done);
  std::string getFolder(const Point &point) const;
  TunedEntry getEntry(const Point &point) const {
    return {task.getKey(), point.space->schedule, point.knobs};
  }

  const Search &search;
  const TuningTask &task;
  std::string folder;
  std::vector<Space> spaces;
  /// In the order to try them.
  std::vector<Point> points;
  /// The knobs that the first space has with no tuning.
  Settings untuned;
  /// The text of all that is searched, so that an edit starts afresh.
  std::string sources;
  std::string firstRefusal;
};
} // namespace

llvm::Expected<Payload> LayerSearch::parsePayload() const {
  auto payload =
      Payload::parse(search.workspace, search.request.options, task.source);
  if (!payload)
    return payload;
  ModuleOp module = payload->getModule();
  auto kept =
      getReachableFunctions(module.lookupSymbol<func::FuncOp>(task.function));
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (!llvm::is_contained(kept, function))
      function.erase();
  return payload;
}

Error LayerSearch::addSpace(Chooser &chooser, const CatalogEntry &entry) {
  auto schedule = search.workspace.link(entry);
  if (!schedule)
    return schedule.takeError();
  auto space = chooser.getSpace(entry, task.signature);
  if (!space)
    return space.takeError();
  // A flag that is off asks nothing of a schedule without it.
  std::erase_if(space->fixed, [&](const auto &setting) {
    return parseFlag(setting.second) == false &&
           std::ranges::count(space->knobs, setting.first, &Knob::name) == 0;
  });
  // Only the first must take all of --set; an alternative just drops out.
  if (Error error = setKnobs(*schedule->module, space->fixed)) {
    if (spaces.empty())
      return error;
    llvm::consumeError(std::move(error));
    return Error::success();
  }
  sources += printModule(*schedule->module);
  spaces.push_back(std::move(*space));
  return Error::success();
}

Error LayerSearch::findSpaces() {
  const Catalog &catalog = search.workspace.getCatalog();
  auto payload = parsePayload();
  if (!payload)
    return payload.takeError();
  auto chooser =
      Chooser::create(search.workspace, search.request.options, *task.chip);
  if (!chooser)
    return chooser.takeError();

  StringRef name = payload->getCatalogName(search.request.options);
  if (name.empty()) {
    auto own = payload->linkOwn(search.workspace, search.request.options);
    if (!own)
      return own.takeError();
    auto &[schedule, ownName] = *own;
    if (Error error = setKnobs(*schedule.module, chooser->getSettings()))
      return error;
    sources = printModule(*schedule.module);
    spaces.push_back(
        {ownName, {}, getKnobs(*schedule.module), chooser->getSettings()});
    untuned = chooser->configure(ownName, task.signature);
    return Error::success();
  }

  auto choice = [&]() -> llvm::Expected<Choice> {
    if (name == "auto")
      return chooser->choose(task.signature);
    auto entry = catalog.lookup(name);
    if (!entry)
      return entry.takeError();
    return chooser->configure(*entry, task.signature);
  }();
  if (!choice)
    return choice.takeError();
  untuned = choice->settings;
  if (Error error = addSpace(*chooser, *choice->entry))
    return error;
  if (name == "auto")
    for (const CatalogEntry *entry : catalog.findAlternatives(
             *task.chip, task.signature, chooser->getSettings()))
      if (entry != choice->entry)
        if (Error error = addSpace(*chooser, *entry))
          return error;
  return Error::success();
}

Error LayerSearch::compileReference() const {
  auto payload = parsePayload();
  if (!payload)
    return payload.takeError();
  if (Error error =
          payload->schedule(search.workspace, {.schedule = "matmul_plain"}))
    return error;
  return packReference(*payload, task, search, folder);
}

std::string LayerSearch::getFolder(const Point &point) const {
  return folder + "/" + hashText(describe(getEntry(point)));
}

/// What the layer's own kernel takes; none without ptxas to say.
static llvm::Expected<std::optional<Usage>> measureUsage(Payload &payload) {
  const Chip &chip = *payload.chip;
  if (Error error = finishLowering(payload.getModule(), chip))
    return error;
  if (llvm::errorToBool(Backend::of(chip).checkCanMeasure()))
    return std::nullopt;
  auto kernels = measureResources(payload.getModule(), chip);
  if (!kernels)
    return kernels.takeError();
  if (kernels->empty())
    return llvm::createStringError("this schedule makes no kernel");
  // Its neighbours' kernels share little, and its general variant seldom runs.
  const Resources &main = std::ranges::max(*kernels, {}, [](const auto &one) {
    return std::pair(!StringRef(one.kernel).ends_with("_general"),
                     one.sharedBytes);
  });
  return Usage{main, main.stackBytes};
}

/// The timeline needs sizes, and room for the function's arguments.
static bool suitsTimeline(func::FuncOp function) {
  constexpr int64_t kMostElements = 1 << 29;
  int64_t elements = 0;
  for (Type type : function.getArgumentTypes())
    if (auto shaped = dyn_cast<ShapedType>(type))
      elements +=
          shaped.hasStaticShape() ? shaped.getNumElements() : kMostElements;
  return elements < kMostElements &&
         !llvm::errorToBool(sim::checkSignature(function));
}

/// Only the layer to tune has kernels, and the others need not be computed.
static llvm::Expected<sim::Estimate>
replayLayer(ModuleOp original, ModuleOp scheduled, StringRef function) {
  OwningOpRef<ModuleOp> copy = scheduled.clone();
  for (auto host : copy->getOps<func::FuncOp>())
    host.walk([](Operation *op) {
      if (isa<linalg::LinalgOp, linalg::SoftmaxOp>(op) && !op->getNumResults())
        op->erase();
    });
  return estimateModule(original, *copy, function, {});
}

Error LayerSearch::compile(const Point &point) const {
  auto payload = parsePayload();
  if (!payload)
    return payload.takeError();
  TunedEntry entry = getEntry(point);
  payload->trial = {&entry, /*isAlone=*/!search.makesBundles};
  OwningOpRef<ModuleOp> original = payload->getModule().clone();
  if (Error error = payload->schedule(search.workspace, search.request.options))
    return error;

  std::optional<sim::Estimate> timeline;
  if (!search.makesBundles &&
      suitsTimeline(original->lookupSymbol<func::FuncOp>(task.function)))
    if (Error error =
            replayLayer(*original, payload->getModule(), task.function)
                .moveInto(timeline))
      return error;
  std::optional<Usage> usage;
  if (Error error = search.makesBundles
                        ? writeBundle(*payload, getFolder(point) + "/bundle",
                                      search.request.listInputs())
                        : measureUsage(*payload).moveInto(usage))
    return error;
  std::optional<Estimate> estimate = estimateTime(
      *task.chip, task.signature, point.space->traits, point.knobs, usage);
  if (estimate)
    entry.findings = {
        {"estimated_us", formatv("{0:F2}", estimate->microseconds)},
        {"bound", estimate->bound.str()},
        {"blocks", std::to_string(estimate->blocks)},
        {"waves", std::to_string(estimate->waves)}};
  if (timeline) {
    entry.findings["estimated_us"] =
        formatv("{0:F2}", timeline->getMicroseconds());
    entry.findings["bound"] = timeline->getBound();
  }
  if (usage)
    entry.findings.insert({{"registers", std::to_string(usage->registers)},
                           {"stack_bytes", std::to_string(usage->stackBytes)}});
  entry.findings["order"] = std::to_string(&point - points.data());
  llvm::Expected<std::string> text = TunedFile().merge(entry);
  return text ? writeText(getFolder(point), kEntryFile, *text)
              : text.takeError();
}

llvm::Expected<size_t> LayerSearch::compileAll(ArrayRef<Point> round,
                                               size_t done) {
  size_t legal = 0;
  SmallVector<const Point *> pending;
  auto tell = [&](const Point &point, StringRef how) {
    llvm::errs() << formatv("[{0}/{1}] {2}{3}\n", done + ++legal, search.budget,
                            describe(getEntry(point)), how);
  };
  for (const Point &point : round) {
    std::string path = getFolder(point) + "/";
    if (llvm::sys::fs::exists(path + kEntryFile))
      tell(point, " (from the earlier run)");
    else if (auto reason = llvm::expectedToOptional(
                 readBytes(path + kRefusalFile.str(), 1 << 20)))
      firstRefusal = firstRefusal.empty() ? *reason : firstRefusal;
    else
      pending.push_back(&point);
  }
  if (Error error = search.workers.run(
          pending.size(), [&](size_t job) { return compile(*pending[job]); },
          [&](size_t job, const JobEnd &end) {
            const Point &point = *pending[job];
            if (end.failure.empty())
              return tell(point, "");
            llvm::errs() << "dropped " << describe(getEntry(point)) << ": "
                         << end.failure << "\n";
            firstRefusal = firstRefusal.empty() ? end.failure : firstRefusal;
            // Without this note, it is only tried again.
            if (!end.wasKilled)
              llvm::consumeError(
                  writeText(getFolder(point), kRefusalFile, end.failure));
          }))
    return error;
  return legal;
}

std::string Search::getSizes() const {
  return formatv("{0:$[,]}",
                 llvm::make_range(request.check.run.dynamicSizes.begin(),
                                  request.check.run.dynamicSizes.end()));
}

llvm::Expected<std::string> Search::compile(const TuningTask &task) const {
  constexpr size_t kTriesForEach = 8;
  LayerSearch layer{*this, task};
  if (Error error = layer.findSpaces())
    return error;
  std::string key = task.getKey().describe();
  layer.folder =
      folder + "/" +
      hashText(formatv("{0} {1} {2} {3} {4} {5} {6}", key, makesBundles,
                       task.function, task.source.getContents(), layer.sources,
                       getSizes(), describe({{}, "", layer.spaces[0].fixed}))
                   .str());

  // What the user would have had anyway goes first, so tuning cannot lose.
  std::vector<Point> &points = layer.points;
  points = rankPoints(*task.chip, task.signature, layer.spaces);
  Point untuned{layer.spaces.data(), layer.untuned};
  untuned.knobs.merge(layer.spaces[0].getStart());
  llvm::erase_if(points, [&](const Point &point) {
    return point.space == untuned.space && point.knobs == untuned.knobs;
  });
  points.insert(points.begin(), untuned);
  llvm::errs() << formatv(
      "@{0}: {1}: up to {2} candidates of {3} schedule{4}\n", task.function,
      key, budget, layer.spaces.size(), layer.spaces.size() == 1 ? "" : "s");

  if (makesBundles) {
    std::string failure;
    if (Error error = workers.run(
            1, [&](size_t) { return layer.compileReference(); },
            [&](size_t, const JobEnd &end) { failure = end.failure; }))
      return error;
    if (!failure.empty())
      return llvm::createStringError(
          "cannot compile the plain kernels that candidates are checked "
          "against: " +
          failure);
  }
  // Whole rounds make the choice the same for any number of workers.
  size_t legal = 0;
  ArrayRef<Point> rest = ArrayRef(points).take_front(kTriesForEach * budget);
  while (legal < budget && !rest.empty()) {
    ArrayRef<Point> round = rest.take_front(budget - legal);
    rest = rest.drop_front(round.size());
    llvm::Expected<size_t> more = layer.compileAll(round, legal);
    if (!more)
      return more.takeError();
    legal += *more;
  }
  if (!legal)
    return llvm::createStringError("no candidate for " + key +
                                   " is legal; of the first, " +
                                   layer.firstRefusal);
  return layer.folder;
}
