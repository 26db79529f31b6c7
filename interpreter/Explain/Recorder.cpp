//===- Recorder.cpp - Following a schedule step by step -------------------===//

#include "interpreter/Explain/Recorder.h"
#include "interpreter/Explain/Pictures.h"

#include "CodeGen/Finish.h"
#include "Support/Diff.h"
#include "Support/Refusal.h"
#include "Tile/Analysis/LayoutAssignment.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "transform_ops/HeddleOps.h"

using namespace mlir;
using namespace heddle;

namespace {
class Recorder {
public:
  Recorder(const CompileOptions &options, Payload &payload,
           const CheckOptions &check)
      : options(options), payload(payload), check(check),
        original(payload.getModule().clone()) {}

  llvm::Expected<Explanation> run(Workspace &workspace);

private:
  /// A tile kernel as it last stood, in a copy of its module.
  struct Sighting {
    std::shared_ptr<OwningOpRef<ModuleOp>> module;
    tile::KernelOp kernel;
    llvm::json::Value pipeline = nullptr;
  };

  Sighting &getSighting(tile::KernelOp kernel) {
    return sightings[{kernel.getLabelAttr(), kernel.getLoc()}];
  }
  void notePipelines(ops::PipelineSharedMemoryCopiesOp step,
                     const transform::TransformState &state);
  void hear(const Diagnostic &diagnostic);
  void record(ArrayRef<Operation *> chain);
  void drawPictures();
  void estimate();
  void measureKernels();

  const CompileOptions &options;
  Payload &payload;
  const CheckOptions &check;
  OwningOpRef<ModuleOp> original;
  Explanation result{};
  std::string lastText;
  bool isIdle = false;
  std::vector<std::string> remarks;
  llvm::MapVector<std::pair<StringAttr, Location>, Sighting> sightings;
};
} // namespace

/// Expanding a loop leaves no stage table, so it is planned once more here.
void Recorder::notePipelines(ops::PipelineSharedMemoryCopiesOp step,
                             const transform::TransformState &state) {
  auto stages = static_cast<int64_t>(
      step.getStages().value_or(step.getDepth().value_or(0) + 1));
  if (Value param = step.getStagesParam())
    for (Attribute value : state.getParams(param))
      stages = getConstantIntValue(value).value_or(0);
  for (Operation *target : state.getPayloadOps(step.getTarget())) {
    target->walk([&](scf::ForOp loop) {
      auto kernel = loop->getParentOfType<tile::KernelOp>();
      if (!kernel)
        return;
      if (auto table = llvm::expectedToOptional(planStages(loop, stages)))
        getSighting(kernel).pipeline = drawPipeline(*table);
    });
  }
}

void Recorder::hear(const Diagnostic &diagnostic) {
  if (diagnostic.getSeverity() != DiagnosticSeverity::Error) {
    remarks.push_back(diagnostic.str());
    return;
  }
  if (!result.failure.empty())
    return;
  result.failure =
      describe(diagnostic.getLocation()) + ": error: " + diagnostic.str();
  for (const Diagnostic &note : diagnostic.getNotes())
    result.failure +=
        "\n" + describe(note.getLocation()) + ": note: " + note.str();
}

void Recorder::record(ArrayRef<Operation *> chain) {
  ExplainedStep step{chain.empty()
                         ? "payload"
                         : chain.front()->getName().getStringRef().str()};
  for (Operation *op : chain)
    if (auto place = op->getLoc()->findInstanceOf<FileLineColLoc>())
      step.places.push_back(place);
  if (result.steps.size() == 1)
    result.knobs = getKnobs(chain.back()->getParentOfType<ModuleOp>());
  step.remarks = std::exchange(remarks, {});
  step.isIdle = isIdle;

  ModuleOp module = payload.getModule();
  std::string text;
  llvm::raw_string_ostream(text) << module << "\n";
  step.diff = getIrDiff(std::exchange(lastText, text), text);
  if (step.diff.empty()) {
    step.verdict = result.steps.back().verdict;
    step.obstacle = result.steps.back().obstacle;
    result.steps.push_back(std::move(step));
    return;
  }

  auto copy = std::make_shared<OwningOpRef<ModuleOp>>(module.clone());
  copy->get().walk([&](tile::KernelOp kernel) {
    // Its roles would show the same tiles again.
    if (kernel.isExpanded())
      return;
    getSighting(kernel).module = copy;
    getSighting(kernel).kernel = kernel;
  });

  // A state that cannot be lowered is no failure of the schedule.
  ScopedDiagnosticHandler quiet(
      module.getContext(), [&](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() == DiagnosticSeverity::Error &&
            step.obstacle.empty())
          step.obstacle = diagnostic.str();
      });
  if (llvm::Error error = verifyModule(*original, module, !chain.empty(),
                                       options.function, check)
                              .moveInto(step.verdict)) {
    std::string why = toDiagnostic(std::move(error), module.getLoc()).str();
    step.obstacle = step.obstacle.empty() ? why : step.obstacle;
  } else if (step.verdict && !step.isChecked()) {
    step.obstacle = step.verdict->doubts.front();
  }
  result.steps.push_back(std::move(step));
}

void Recorder::drawPictures() {
  // Together they keep a report small. Products are what there is to see.
  constexpr size_t kMaxKernels = 4;
  constexpr int64_t kMaxElements = 1 << 17;
  int64_t elements = 0;
  for (bool wantsProduct : {true, false}) {
    for (Sighting &seen : llvm::make_second_range(sightings)) {
      int64_t own = 0;
      seen.kernel.walk([&](Operation *op) {
        if (isTileProduct(op))
          own = tile::getShape(op->getResult(0)).product();
      });
      if ((own > 0) != wantsProduct || result.pictures.size() == kMaxKernels ||
          elements + own > kMaxElements)
        continue;
      elements += own;
      llvm::json::Object picture = drawKernel(seen.kernel);
      picture["pipeline"] = std::move(seen.pipeline);
      result.pictures.push_back(std::move(picture));
    }
  }
}

void Recorder::estimate() {
  constexpr unsigned kColumns = 240;
  if (!result.steps.back().getCounts() || result.steps.back().isWrong())
    return;
  if (llvm::Error error = estimateModule(*original, payload.getModule(),
                                         options.function, check, kColumns)
                              .moveInto(result.estimate))
    result.notes.push_back(
        "there is no timeline: " +
        toDiagnostic(std::move(error), original->getLoc()).str());
}

void Recorder::measureKernels() {
  ModuleOp module = payload.getModule();
  llvm::Error error = finishLowering(module, *result.chip);
  if (!error && !module.getOps<gpu::GPUModuleOp>().empty())
    error = measureResources(module, *result.chip).moveInto(result.kernels);
  if (error)
    result.notes.push_back(
        "registers and occupancy are unknown: " +
        toDiagnostic(std::move(error), module.getLoc()).str());
}

llvm::Expected<Explanation> Recorder::run(Workspace &workspace) {
  record({});
  if (!check.run.dynamicSizes.empty() &&
      StringRef(result.steps[0].obstacle).contains("dynamic sizes were given"))
    return llvm::createStringError(result.steps[0].obstacle);
  auto before = [&](Operation *op, const transform::TransformState &state) {
    isIdle = op->getNumOperands() &&
             isa<transform::TransformHandleTypeInterface>(
                 op->getOperand(0).getType()) &&
             state.getPayloadOps(op->getOperand(0)).empty();
    if (auto step = dyn_cast<ops::PipelineSharedMemoryCopiesOp>(op))
      notePipelines(step, state);
  };
  auto after = [&](ArrayRef<Operation *> chain) { record(chain); };
  llvm::Error error = [&] {
    ScopedDiagnosticHandler listener(original->getContext(),
                                     [&](Diagnostic &diagnostic) {
                                       hear(diagnostic);
                                       return failure();
                                     });
    payload.hooks = {before, after};
    return payload.schedule(workspace, options);
  }();
  payload.hooks = {};
  if (error && (result.failure.empty() || !error.isA<ReportedError>()))
    return error;
  llvm::consumeError(std::move(error));

  result.chip = payload.chip;
  if (const std::optional<sim::Verdict> &last = result.steps.back().verdict)
    result.notes = last->notes;
  drawPictures();
  if (result.failure.empty()) {
    estimate();
    measureKernels();
  }
  return std::move(result);
}

llvm::Expected<Explanation> heddle::recordSteps(Workspace &workspace,
                                                const CompileOptions &options,
                                                Payload &payload,
                                                const CheckOptions &check) {
  return Recorder(options, payload, check).run(workspace);
}
