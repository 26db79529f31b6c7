//===- Verify.cpp - A scheduled program against its original --------------===//
//
// Chooses the trials to make at each set of sizes.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Verify/Verify.h"

#include "Simulator/Host/Reference.h"
#include "Simulator/Verify/Plan.h"
#include "Simulator/Verify/Probe.h"
#include "Simulator/Verify/Sizes.h"
#include "Simulator/Verify/Trial.h"
#include "Support/Refusal.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::sim;
using llvm::formatv;

namespace {
/// The trials at one set of shapes.
class Checker {
public:
  Checker(const VerifyTask &task, const VerifyOptions &options, Oracle *oracle,
          const Dataflow &flow, const ShapeClasses &classes,
          ArrayRef<Shape> shapes)
      : original(task.original), flow(flow), classes(classes), shapes(shapes),
        needs(findNeeds(flow, classes, shapes)),
        arithmetic(original, flow, classes, shapes, task.subject,
                   task.roundedBits),
        setting{task, options, arithmetic, oracle, 1} {}

  llvm::Expected<Verdict> run();
  /// One trial, at shapes that are not the first to be checked.
  llvm::Expected<Verdict> runBriefly() { return runOn(draw({}, 0), false); }

  /// The message of an assertion that the original fails on all data.
  std::optional<std::string> failure;
  /// That of one which only the subject fails, in the first trial.
  std::optional<std::string> refusal;

private:
  llvm::Error measureWork();
  std::vector<Values> draw(const DataStyle &style, uint64_t count);
  void doubt(ArrayRef<std::string> outputs, StringRef problem,
             Verdict &verdict);
  /// A trial on inputs that are not tried on the reference first.
  llvm::Expected<Verdict> runOn(ArrayRef<Values> inputs, bool sumsAreExact);
  llvm::Expected<Verdict> runOnProbedData();
  /// Adds what a further trial finds, but not its counts.
  llvm::Error addTrial(ArrayRef<DataStyle> choices, Verdict &verdict);
  llvm::Error addLevelTrial(Verdict &verdict);

  func::FuncOp original;
  const Dataflow &flow;
  const ShapeClasses &classes;
  ArrayRef<Shape> shapes;
  SmallVector<Needs> needs;
  Arithmetic arithmetic;
  Trial::Setting setting;
  bool wasLenient = false;
  uint64_t trials = 0;
  /// The share of the outputs that are not finite on usual data.
  double usualNonFinite = 0;
};
} // namespace

llvm::Error Checker::measureWork() {
  linalg::LinalgOp op =
      setting.options.runsAllBlocks ? nullptr : findSoleReduction(original);
  if (!op)
    return llvm::Error::success();
  setting.work = classes.getWork(op, utils::IteratorType::parallel, shapes) *
                 classes.getWork(op, utils::IteratorType::reduction, shapes);
  std::optional<linalg::ContractionDimensions> loops =
      linalg::inferContractionDims(op);
  setting.isBatched = loops && loops->m.size() == 1 && loops->n.size() == 1;
  if (setting.options.refusesLongRuns &&
      setting.task.subject.getKernels().empty() &&
      setting.work > VerifyOptions().fullRunWork)
    return refuse(op, "there are no blocks to sample yet, and the whole would "
                      "take long; --all-blocks runs it");
  return llvm::Error::success();
}

std::vector<Values> Checker::draw(const DataStyle &style, uint64_t count) {
  std::vector<Values> inputs;
  for (auto [index, type] : llvm::enumerate(original.getArgumentTypes()))
    inputs.push_back(
        drawValues(type, shapes[index], needs[index], style,
                   (setting.options.seed << 24) + (count << 16) + index));
  return inputs;
}

void Checker::doubt(ArrayRef<std::string> outputs, StringRef problem,
                    Verdict &verdict) {
  for (const std::string &output : outputs)
    if (llvm::none_of(verdict.doubts, [&](StringRef known) {
          return known.starts_with(output + " ");
        }))
      verdict.doubts.push_back(formatv(
          "{0} of @{1} {2}, in the original too, so a fault might not show",
          output, original.getName(), problem));
}

llvm::Expected<Verdict> Checker::runOn(ArrayRef<Values> inputs,
                                       bool sumsAreExact) {
  Trial trial(setting, inputs,
              sumsAreExact ? Trial::Mode::ExactSums : Trial::Mode::Usual);
  llvm::Expected<Verdict> verdict = trial.run();
  failure = trial.getFailure();
  refusal = trial.getRefusal();
  wasLenient = trial.wasLenient();
  if (verdict && !inputs.empty() && !setting.task.expectedCount)
    doubt(trial.findConstantOutputs(), "is constant", *verdict);
  return verdict;
}

static double countNonFinite(const Run &run) {
  double total = 0;
  for (const Output &output : run.outputs) {
    auto [nans, infinities] = getNonFiniteShares(output.values);
    total += nans + infinities;
  }
  return total;
}

llvm::Error Checker::addTrial(ArrayRef<DataStyle> choices, Verdict &verdict) {
  if (verdict.isWrong() || !setting.oracle)
    return llvm::Error::success();
  for (const DataStyle &style : choices) {
    std::vector<Values> inputs = draw(style, ++trials);
    std::optional<Run> known;
    if (style.stress != 1) {
      if (llvm::Error error =
              setting.oracle
                  ->run(inputs, {.isSerial = setting.options.isSerial})
                  .moveInto(known))
        return error;
      if (!known || known->failure || countNonFinite(*known) > usualNonFinite)
        continue;
    }
    using enum Trial::Mode;
    llvm::Expected<Verdict> more =
        Trial(setting, inputs,
              style.kind == DataStyle::Kind::Level ? ExactSums
              : known                              ? Gross
                                                   : Usual)
            .run(known);
    if (!more)
      return more.takeError();
    if (more->isWrong()) {
      verdict.maxError = more->maxError;
      verdict.mismatches = more->mismatches;
      verdict.report.hazards = more->report.hazards;
      if (known)
        verdict.notes.push_back(
            formatv("usual data passes; this is on inputs {0}",
                    style.stress > 1 ? "that are far larger" : "near zero"));
    }
    break;
  }
  return llvm::Error::success();
}

/// A tolerance that covers the rounding of long or narrow sums may cover a lost
/// term too, which data with exact sums then shows.
llvm::Error Checker::addLevelTrial(Verdict &verdict) {
  bool isBlunt = arithmetic.accumulatorBits < Arithmetic::kF32Bits ||
                 arithmetic.roundedBits < Arithmetic::kF32Bits ||
                 arithmetic.hasUnknownDepth || arithmetic.depth > 1 << 14;
  if (!isBlunt || arithmetic.reductions > 1 || !arithmetic.depth ||
      (!wasLenient && arithmetic.getLeastError(Value()) <= 0x1p-12))
    return llvm::Error::success();
  return addTrial(
      DataStyle{DataStyle::Kind::Level, arithmetic.getExactDataBits()},
      verdict);
}

llvm::Expected<Verdict> Checker::runOnProbedData() {
  RunOptions options{.isSerial = setting.options.isSerial};
  llvm::Expected<Probe> probe = findData(
      flow,
      [&](const DataStyle &style, uint64_t count) {
        return draw(style, count);
      },
      [&](ArrayRef<Values> inputs) {
        return setting.oracle
                   ? setting.oracle->run(inputs, options)
                   : execute(original, setting.task.subject, inputs, options);
      },
      setting.oracle);
  if (!probe)
    return probe.takeError();
  failure = probe->run.failure;
  if (failure || !setting.oracle)
    return Verdict{.report = probe->run.report};

  SmallVector<Choices, 0> further =
      planTrials(arithmetic, probe->style, probe->run, needs, shapes);
  usualNonFinite = countNonFinite(probe->run);
  Trial trial(setting, probe->inputs, Trial::Mode::Usual);
  llvm::Expected<Verdict> verdict = trial.run(std::move(probe->run));
  if (!verdict)
    return verdict;
  wasLenient = trial.wasLenient();
  refusal = trial.getRefusal();
  doubt(probe->numbOutputs, "is constant, or hardly depends on the inputs",
        *verdict);
  for (const Choices &choices : further)
    if (llvm::Error error = addTrial(choices, *verdict))
      return error;
  return verdict;
}

llvm::Expected<Verdict> Checker::run() {
  if (llvm::Error error = measureWork())
    return error;
  if (setting.task.inputs)
    return runOn(*setting.task.inputs, false);
  bool isLarge = setting.work > setting.options.fullRunWork;
  // The rounding of a plain sum in f32 is known, and far below one term.
  if (setting.oracle && arithmetic.isPlainSum() &&
      arithmetic.accumulatorBits >= Arithmetic::kF32Bits &&
      arithmetic.depth <= 1 << 18 &&
      llvm::none_of(
          flow.getOps(),
          llvm::IsaPred<tensor::ExtractOp, memref::LoadOp, arith::CmpIOp,
                        arith::CmpFOp, arith::MaximumFOp, arith::MinimumFOp,
                        arith::MaxNumFOp, arith::MinNumFOp>)) {
    llvm::Expected<Verdict> verdict =
        runOn(draw({DataStyle::Kind::Level, arithmetic.roundedBits}, 0), true);
    if (!verdict || isLarge || (verdict->doubts.empty() && !failure))
      return verdict;
  }
  llvm::Expected<Verdict> verdict =
      isLarge ? runOn(draw({}, 0), false) : runOnProbedData();
  if (verdict && !failure)
    if (llvm::Error error = addLevelTrial(*verdict))
      return error;
  return verdict;
}

static bool haveSameArrays(TypeRange a, TypeRange b) {
  return llvm::equal(a, b, [](Type x, Type y) {
    return getElementTypeOrSelf(x) == getElementTypeOrSelf(y) &&
           getStaticShape(x) == getStaticShape(y);
  });
}

llvm::Expected<Verdict> sim::verify(const VerifyTask &task,
                                    const VerifyOptions &options) {
  func::FuncOp original = task.original;
  FunctionType type = task.subject.getType();
  if (!haveSameArrays(original.getArgumentTypes(), type.getInputs()) ||
      !haveSameArrays(original.getResultTypes(), type.getResults()))
    return refuse(original, formatv("the scheduled function has type {0}, "
                                    "which does not match this one's",
                                    type));
  ShapeClasses classes(original);
  Dataflow flow(original);
  auto choices = chooseShapes(task, options, classes);
  if (!choices)
    return choices.takeError();
  std::optional<Oracle> oracle;
  if (task.compile) {
    llvm::Expected<Oracle> made = Oracle::create(task);
    if (!made)
      return made.takeError();
    oracle.emplace(std::move(*made));
  }

  Verdict total;
  std::optional<std::string> failure;
  bool hasRun = false;
  for (ArrayRef<SmallVector<Shape>> candidates : *choices) {
    std::optional<Verdict> refused;
    for (const SmallVector<Shape> &shapes : candidates) {
      // This says so if they are too large, before any is drawn.
      if (GlobalMemory memory;
          llvm::Error error =
              task.subject.allocateArguments(memory, shapes).takeError())
        return error;
      Checker checker(task, options, oracle ? &*oracle : nullptr, flow, classes,
                      shapes);
      llvm::Expected<Verdict> verdict = checker.run();
      if (!verdict)
        return verdict;
      if (checker.failure) {
        failure = failure ? failure : checker.failure;
        continue;
      }
      std::string described = llvm::join(
          llvm::map_range(shapes,
                          [](const Shape &shape) { return toString(shape); }),
          ", ");
      // An export may read too little where PyTorch would have refused the
      // sizes.
      if (checker.refusal && oracle && &shapes != &candidates.back()) {
        if (!refused)
          total.notes.push_back(
              formatv("only the scheduled @{0} refuses {1}: {2}",
                      original.getName(), described, *checker.refusal));
        refused = std::move(*verdict);
        continue;
      }
      refused.reset();
      if (classes.countFreeSizes() && !task.inputs)
        total.notes.push_back(
            formatv("ran @{0} on {1}", original.getName(), described));
      total.merge(*verdict);
      hasRun = true;
      break;
    }
    if (refused) {
      total.merge(*refused);
      hasRun = true;
    }
  }
  if (hasRun && !total.isWrong() && oracle && !task.inputs &&
      options.dynamicSizes.empty()) {
    for (SmallVector<int64_t> &sizes :
         chooseLopsidedSizes(original, flow, classes)) {
      SmallVector<Shape> shapes = classes.getShapes(sizes);
      Checker checker(task, options, &*oracle, flow, classes, shapes);
      llvm::Expected<Verdict> more = checker.runBriefly();
      if (!more)
        return more;
      if (more->isWrong() && !checker.refusal) {
        total.merge(*more);
        total.notes.push_back(
            formatv("it fails with --sizes {0:$[,]}",
                    llvm::make_range(sizes.begin(), sizes.end())));
        break;
      }
    }
  }
  if (!hasRun)
    total.doubts.push_back(formatv(
        "@{0} fails on {1}: {2}", original.getName(),
        task.inputs
            ? "these inputs"
            : "all the data that was tried, so it needs --input or --sizes",
        failure.value_or("")));
  return total;
}
