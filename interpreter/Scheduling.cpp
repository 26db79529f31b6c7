//===- Scheduling.cpp - Applying what --schedule names --------------------===//

#include "interpreter/Scheduling.h"

#include "Catalog/Linker.h"
#include "Lowering/LowerKernels.h"
#include "Lowering/Manifest.h"
#include "Support/Calls.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Transforms/Steps.h"
#include "interpreter/Problems.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/Transforms/TransformInterpreterUtils.h"
#include "mlir/IR/Verifier.h"
#include "transform_ops/HeddleOps.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::make_error;

std::vector<Flag> heddle::withPayloadFlags(std::vector<Flag> own) {
  own.insert(own.begin(),
             {{"--schedule", "auto|NAME|FILE",
               "the schedule; by default the payload's own"},
              {"--set", "KNOB=VALUE", "set a knob; may be repeated", true},
              {"--library", "FILE|DIR",
               "more sequences to include; may be repeated", true},
              {"--target", "CHIP", "the GPU, such as sm_80 (the default)"},
              {"--function", "NAME", "work on this function only"}});
  return own;
}

llvm::Expected<Payload> Payload::read(Workspace &workspace,
                                      const Arguments &arguments,
                                      StringRef path) {
  llvm::Expected<Source> source = workspace.read(path);
  if (!source)
    return source.takeError();
  ModuleOp module = *source->payload;
  if (module.getBody()->empty())
    return llvm::createStringError(path + " holds no payload");
  llvm::Expected<const Chip &> chip =
      arguments.has("--target") ? lookupChip(arguments.get("--target"))
                                : getTarget(module);
  if (!chip)
    return chip.takeError();
  if (arguments.has("--target"))
    setTarget(module, *chip);
  StringRef function = arguments.get("--function");
  if (!function.empty() && !module.lookupSymbol<func::FuncOp>(function))
    return llvm::createStringError(path + " has no function @" + function);
  return Payload{std::move(*source), &*chip};
}

bool Payload::hasSchedule(const Arguments &arguments) const {
  return arguments.has("--schedule") ||
         (source.sequences &&
          source.sequences.get().lookupSymbol(kEntrySequence));
}

static llvm::Expected<Settings> parseSettings(const Arguments &arguments) {
  Settings settings;
  for (StringRef setting : arguments.getAll("--set")) {
    auto [name, value] = setting.split('=');
    if (name.empty() || value.empty())
      return make_error<UsageError>("--set takes KNOB=VALUE, not '" + setting +
                                    "'");
    settings[name.str()] = value;
  }
  return settings;
}

/// Assertions are off in most builds of MLIR, so invalid IR must be caught
/// before the next step trips over it.
static void checkAfterEveryStep(ModuleOp schedule) {
  schedule.walk([](transform::TransformOpInterface step) {
    auto effects = dyn_cast<MemoryEffectOpInterface>(step.getOperation());
    if (!effects || isa<transform::NamedSequenceOp, transform::IncludeOp,
                        transform::MatchOpInterface>(step.getOperation()))
      return;
    SmallVector<MemoryEffects::EffectInstance> onPayload;
    effects.getEffectsOnResource(transform::PayloadIRResource::get(),
                                 onPayload);
    if (llvm::none_of(onPayload, [](const auto &effect) {
          return isa<MemoryEffects::Write>(effect.getEffect());
        }))
      return;
    OpBuilder builder(step.getContext());
    builder.setInsertionPointAfter(step);
    ops::CheckPayloadOp::create(builder, step.getLoc(),
                                step->getName().getStringRef());
  });
}

static Error interpret(ModuleOp schedule, StringRef name, Operation *root,
                       StepCallback afterStep) {
  checkAfterEveryStep(schedule);
  auto entry =
      schedule.lookupSymbol<transform::NamedSequenceOp>(kEntrySequence);
  if (!entry)
    return refuse(schedule, "this schedule has no @" + kEntrySequence);
  auto observe = [&](transform::TransformState &state) {
    if (afterStep)
      state.addExtension<StepObserver>(afterStep);
  };
  if (failed(transform::applyTransforms(
          root, entry, {}, {}, /*enforceToplevelTransformOp=*/false, observe)))
    return make_error<ReportedError>();
  recordSchedule(root, name,
                 llvm::map_to_vector(getKnobs(schedule), [](const Knob &knob) {
                   return std::pair(knob.name, knob.value);
                 }));
  return Error::success();
}

/// Applies the entry that --schedule names, or picks one, for one function.
static Error applyFromCatalog(Workspace &workspace, const Arguments &arguments,
                              func::FuncOp function, const Payload &payload,
                              ArrayRef<Problem> problems, Settings settings) {
  const Chip &chip = *payload.chip;
  StringRef name = arguments.get("--schedule");
  llvm::Expected<const CatalogEntry &> entry =
      name == "auto" ? workspace.getCatalog().choose(chip, problems, settings)
                     : workspace.getCatalog().lookup(name);
  if (!entry)
    return entry.takeError();
  if (!entry->runsOn(chip))
    return llvm::createStringError(entry->name + " does not run on " +
                                   chip.name + "; its targets are " +
                                   llvm::join(entry->targets, ", "));
  auto schedule =
      workspace.readSchedule(entry->path, arguments.getAll("--library"));
  if (!schedule)
    return schedule.takeError();
  if (Error error =
          setKnobs(**schedule, entry->addPresets(settings, problems, chip)))
    return error;

  llvm::errs() << "@" << function.getName() << ": " << entry->name << " for "
               << chip.name;
  for (const Knob &knob : getKnobs(**schedule))
    llvm::errs() << " " << knob.name << "=" << knob.value;
  llvm::errs() << "\n";
  return interpret(**schedule, entry->name, function, payload.afterStep);
}

static Error applyToEachFunction(Workspace &workspace,
                                 const Arguments &arguments,
                                 const Payload &payload,
                                 const Settings &settings) {
  SmallVector<func::FuncOp> functions;
  ModuleOp module = payload.getModule();
  if (arguments.has("--function"))
    functions = getReachableFunctions(
        module.lookupSymbol<func::FuncOp>(arguments.get("--function")));
  else
    module.walk([&](func::FuncOp function) { functions.push_back(function); });
  bool scheduledAny = false;
  for (func::FuncOp function : functions) {
    auto problems = findProblems(function);
    if (!problems)
      return problems.takeError();
    if (problems->empty())
      continue;
    if (Error error = applyFromCatalog(workspace, arguments, function, payload,
                                       *problems, settings))
      return error;
    scheduledAny = true;
  }
  if (!scheduledAny)
    return refuse(functions.empty() ? payload.getModule().getLoc()
                                    : functions[0].getLoc(),
                  "there is no contraction to schedule",
                  {"the catalogue takes linalg.matmul, or the same product as "
                   "linalg.generic or linalg.contract, in a func.func"});
  return Error::success();
}

/// Applies a schedule file, or the payload's own schedule, to the whole module.
static Error applyToModule(Workspace &workspace, const Arguments &arguments,
                           const Payload &payload, const Settings &settings) {
  OwningOpRef<ModuleOp> schedule;
  ArrayRef<StringRef> libraries = arguments.getAll("--library");
  if (arguments.has("--schedule")) {
    if (Error error =
            workspace.readSchedule(arguments.get("--schedule"), libraries)
                .moveInto(schedule))
      return error;
  } else {
    schedule = payload.source.sequences.get().clone();
    if (Error error = workspace.link(*schedule, libraries))
      return error;
  }
  if (Error error = setKnobs(*schedule, settings))
    return error;
  ModuleOp module = payload.getModule();
  return interpret(
      *schedule,
      llvm::sys::path::stem(arguments.get("--schedule", kEntrySequence)),
      arguments.has("--function")
          ? module.lookupSymbol(arguments.get("--function"))
          : module,
      payload.afterStep);
}

/// In a function with kernels, linalg that is outside them is probably a
/// mistake.
static void warnOfHostWork(func::FuncOp function) {
  if (!function.walk([](gpu::LaunchFuncOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return;
  function.walk([](Operation *op) {
    if (isa_and_present<linalg::LinalgDialect>(op->getDialect()) &&
        !isa<linalg::YieldOp, linalg::IndexOp>(op) &&
        !op->getParentOfType<gpu::LaunchOp>())
      op->emitWarning("this op is left on the host; no kernel does it");
  });
}

Error Payload::schedule(Workspace &workspace, const Arguments &arguments) {
  llvm::Expected<Settings> settings = parseSettings(arguments);
  if (!settings)
    return settings.takeError();
  if (!hasSchedule(arguments))
    return settings->empty() ? Error::success()
                             : make_error<UsageError>("--set needs a schedule");
  StringRef name = arguments.get("--schedule");
  bool isCatalogName = !name.empty() && name != "-" &&
                       name.find_first_of("./") == StringRef::npos;
  if (Error error = (isCatalogName ? applyToEachFunction : applyToModule)(
          workspace, arguments, *this, *settings))
    return error;
  getModule().walk(warnOfHostWork);
  // A step may have recorded its usual chip.
  llvm::Expected<const Chip &> recorded = getTarget(getModule());
  if (!recorded)
    return recorded.takeError();
  chip = &*recorded;
  return failed(verify(getModule())) ? make_error<ReportedError>()
                                     : Error::success();
}

Error heddle::distributeKernels(ModuleOp module) {
  SmallVector<tile::KernelOp> kernels;
  module.walk([&](tile::KernelOp kernel) { kernels.push_back(kernel); });
  // Loading our extension's dialect loads those that distribution produces.
  if (!kernels.empty())
    module.getContext()->loadDialect<transform::TransformDialect>();
  IRRewriter rewriter(module.getContext());
  for (tile::KernelOp kernel : kernels) {
    PlannedRewrite distribute = planDistribute(kernel);
    if (!distribute)
      return distribute.takeError();
    (*distribute)(rewriter);
  }
  return Error::success();
}

Error heddle::finishLowering(ModuleOp module, const Chip &chip) {
  if (Error error = distributeKernels(module))
    return error;
  return lowerKernels(module, chip);
}
