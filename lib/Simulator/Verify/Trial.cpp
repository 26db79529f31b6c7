//===- Trial.cpp - One run against the reference --------------------------===//

#include "Simulator/Verify/Trial.h"

#include "Simulator/Host/Reference.h"
#include "Simulator/Verify/Data.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle::sim;
using llvm::Error;
using llvm::formatv;

static constexpr double kGrossError = 1.0 / 32;

std::string Trial::getName(size_t index) const {
  return formatv("{0} of @{1}", actual.outputs[index].name,
                 func::FuncOp(setting.task.original).getName());
}

RunOptions Trial::getReferenceOptions() const {
  RunOptions options{.isSerial = setting.options.isSerial};
  if (!patches.empty())
    options.needsPatch = [this](int64_t row, int64_t column) {
      return patches.contains({row / kPatchRows, column / kPatchColumns});
    };
  return options;
}

/// Whether `other` has outputs to set beside those of `run`.
static bool isLike(const Run &other, const Run &run) {
  return llvm::equal(other.outputs, run.outputs,
                     [](const Output &a, const Output &b) {
                       return a.values.shape == b.values.shape;
                     });
}

Error Trial::runTwin() {
  if (exact || !setting.oracle->hasTwin())
    return Error::success();
  return setting.oracle->runExactly(inputs, getReferenceOptions())
      .moveInto(exact);
}

Error Trial::runNearby() {
  constexpr uint64_t kRuns = 8;
  const Arithmetic &arithmetic = setting.arithmetic;
  // Rounding to a byte is the twin's too, so it is no noise.
  int bits =
      std::min(arithmetic.roundedBits, std::max(arithmetic.narrowestBits, 8));
  nearby.emplace();
  for (uint64_t count : llvm::seq(kRuns)) {
    std::vector<Values> nudged;
    for (const Values &input : inputs)
      nudged.push_back(nudgeValues(
          input, bits, (count / 2 << 32) + nudged.size(), count % 2));
    std::pair<Run, Run> runs;
    if (Error error = setting.oracle->run(nudged, getReferenceOptions())
                          .moveInto(runs.first))
      return error;
    if (Error error = setting.oracle->runExactly(nudged, getReferenceOptions())
                          .moveInto(runs.second))
      return error;
    if (isLike(runs.first, expected) && isLike(runs.second, expected))
      nearby->push_back(std::move(runs));
  }
  // Nudging does not part two sums of the same terms, nor move a byte.
  for (bool startsLarge : {false, true}) {
    if (!arithmetic.depth || !exact || !isLike(*exact, expected))
      break;
    llvm::Expected<Run> skewed = setting.oracle->runSkewed(
        inputs, getReferenceOptions(),
        arithmetic.hasShortSums ? Arithmetic::kShortSumBits
                                : Arithmetic::kF64Bits,
        startsLarge);
    if (!skewed)
      return skewed.takeError();
    if (isLike(*skewed, expected))
      nearby->emplace_back(std::move(*skewed), *exact);
  }
  return Error::success();
}

llvm::Expected<Yardstick>
Trial::fitYardstick(size_t index,
                    function_ref<Comparison(const Yardstick &)> compare) {
  const Arithmetic &arithmetic = setting.arithmetic;
  const Output &output = actual.outputs[index];
  Values reference = expected.outputs[index].getLike(output);
  double least = arithmetic.getLeastError(expected.outputs[index].source);
  least = std::max(least, isGross ? kGrossError : 0);
  auto create = [&](double error) {
    // A handful of sums may all be small by chance.
    bool isSum =
        sumsAreExact && (!arithmetic.hasElementwise || reference.size() < 64);
    return Yardstick(reference, output.values.shape,
                     output.positions ? ArrayRef(*output.positions)
                                      : ArrayRef<int64_t>(),
                     error,
                     isSum     ? arithmetic.getTypicalSum()
                     : isGross ? getRootMeanSquare(reference)
                               : 0);
  };
  Yardstick yardstick =
      create(sumsAreExact ? arithmetic.getLikelyError(true) : least);
  if (compare(yardstick).problem.empty())
    return yardstick;

  isLenient = true;
  if (setting.oracle->hasTwin()) {
    if (Error error = runTwin())
      return error;
    if (exact && isLike(*exact, expected))
      yardstick.measure(exact->outputs[index].getLike(output));
  } else if (!sumsAreExact) {
    yardstick = create(std::max(least, arithmetic.getLikelyError(false)));
  }
  // No tie or steep slope explains most of a large output.
  Comparison result = compare(yardstick);
  if (result.problem.empty() || sumsAreExact ||
      (arithmetic.hasExactChoices &&
       (!reference.getPrecision() || !arithmetic.hasFunctions)) ||
      result.mismatches > std::max<int64_t>(reference.size() / 2, 1 << 12))
    return yardstick;

  if (!nearby)
    if (Error error = runNearby())
      return error;
  std::vector<OutputPair> roundings;
  for (const auto &[rounded, twin] :
       *nearby) // NOLINT(bugprone-unchecked-optional-access)
    roundings.push_back({rounded.outputs[index].getLike(output),
                         twin.outputs[index].getLike(output)});
  yardstick.measureNearby(roundings,
                          arithmetic.roundedBits < Arithmetic::kF32Bits);
  return yardstick;
}

void Trial::doubtOutput(size_t index, Verdict &verdict) const {
  Values values = expected.outputs[index].getLike(actual.outputs[index]);
  auto [nans, infinities] = getNonFiniteShares(values);
  if (nans > 0.5 || nans + infinities > 0.9)
    verdict.doubts.push_back(formatv(
        "{0} is mostly {1} in the original too, so it tells little{2}",
        getName(index), nans > infinities ? "NaN" : "infinite",
        nans == 1 ? "; does the payload read uninitialised memory?" : ""));
}

SmallVector<std::string> Trial::findConstantOutputs() const {
  SmallVector<std::string> names;
  for (auto [got, wanted] : llvm::zip(actual.outputs, expected.outputs)) {
    if (!wanted.isWritten || !wanted.values.size() ||
        got.values.shape != wanted.values.shape)
      continue;
    // A few elements may be equal by chance.
    std::vector<double> numbers = wanted.getLike(got).toDoubles();
    if (numbers.size() < 16 || !llvm::all_equal(numbers))
      return {};
    names.push_back(wanted.name);
  }
  return names;
}

bool Trial::isGrossError(size_t index, const Values &values) const {
  const Values &reference = expected.outputs[index].values;
  auto [nans, infinities] = getNonFiniteShares(values);
  auto [rightNans, rightInfinities] = getNonFiniteShares(reference);
  if (nans > rightNans || infinities > rightInfinities)
    return true;
  return exact && isLike(*exact, expected) &&
         !Yardstick(reference, reference.shape, {}, kGrossError / 4,
                    getRootMeanSquare(reference))
              .compare(reference, exact->outputs[index].values)
              .mismatches;
}

Error Trial::checkPrecision(size_t index, const Yardstick &yardstick,
                            const Values &values, std::string &problem) {
  const Arithmetic &arithmetic = setting.arithmetic;
  int narrowest = arithmetic.getNarrowestBits(expected.outputs[index].source);
  if (isGross || sumsAreExact || !values.getPrecision() ||
      narrowest >= Arithmetic::kF32Bits || !yardstick.oftenDiffers(values))
    return Error::success();
  // The least tolerance is for the worst element, and this is for their mean.
  double allowed = arithmetic.getLeastError(expected.outputs[index].source) / 5;
  if (Error error = runTwin())
    return error;
  if (exact && isLike(*exact, expected))
    problem = yardstick.findLostPrecision(
        values, exact->outputs[index].getLike(actual.outputs[index]), allowed);
  return Error::success();
}

Error Trial::compareOutput(size_t index, Verdict &verdict) {
  const Output &got = actual.outputs[index], &wanted = expected.outputs[index];
  if (!got.isWritten && !wanted.isWritten)
    return Error::success();
  if (got.values.shape != wanted.values.shape) {
    verdict.mismatches.push_back(formatv("{0} is {1}, not {2}", getName(index),
                                         toString(got.values.shape),
                                         toString(wanted.values.shape)));
    return Error::success();
  }
  Values values = got.getLike(got);
  Comparison result;
  auto compare = [&](const Yardstick &yardstick) {
    return result = yardstick.compare(values);
  };
  llvm::Expected<Yardstick> yardstick = fitYardstick(index, compare);
  if (!yardstick)
    return yardstick.takeError();
  if (!result.problem.empty())
    compare(*yardstick);
  if (result.problem.empty())
    if (Error error = checkPrecision(index, *yardstick, values, result.problem))
      return error;
  if (isGross && !result.problem.empty() && !isGrossError(index, values))
    return Error::success();
  verdict.maxError = std::max(verdict.maxError.value_or(0), result.maxError);
  if (!result.problem.empty())
    verdict.mismatches.push_back(getName(index) + " " + result.problem);
  else if (isLenient && yardstick->isSwamped(values))
    verdict.doubts.push_back(getName(index) +
                             " is swamped by rounding, in the original too, so "
                             "a fault would not show");
  doubtOutput(index, verdict);
  return Error::success();
}

Error Trial::compareWithUsers(Verdict &verdict) {
  const VerifyTask &task = setting.task;
  auto indices = llvm::filter_to_vector(
      llvm::seq(actual.outputs.size()), [&](size_t index) {
        return task.expectedCount == actual.outputs.size() ||
               expected.outputs[index].isWritten;
      });
  if (indices.size() != task.expectedCount)
    return llvm::createStringError(formatv(
        "@{0} needs an --expected for each of its outputs ({1:$[, ]}); {2} "
        "given",
        func::FuncOp(task.original).getName(),
        llvm::map_range(
            indices, [&](size_t index) { return actual.outputs[index].name; }),
        task.expectedCount));
  for (auto [number, index] : llvm::enumerate(indices)) {
    const Output &got = actual.outputs[index];
    llvm::Expected<Values> users =
        task.readExpected(number, got.values.element);
    if (!users)
      return users.takeError();
    if (users->shape != expected.outputs[index].values.shape)
      return llvm::createStringError(
          formatv("{0} is {1}, but its --expected is {2}", getName(index),
                  toString(expected.outputs[index].values.shape),
                  toString(users->shape)));
    if (users->shape != got.values.shape)
      continue;
    Values values = got.getLike(got);
    auto compare = [&](const Yardstick &yardstick) {
      return yardstick.compare(values, *users);
    };
    llvm::Expected<Yardstick> yardstick = fitYardstick(index, compare);
    if (!yardstick)
      return yardstick.takeError();
    Comparison result = compare(*yardstick);
    verdict.maxError = std::max(verdict.maxError.value_or(0), result.maxError);
    if (result.problem.empty())
      continue;
    verdict.mismatches.push_back(getName(index) + ", against --expected, " +
                                 result.problem);
    if (yardstick->compare(expected.outputs[index].getLike(got), *users)
            .mismatches)
      verdict.notes.push_back("the unscheduled " + getName(index) +
                              " differs from --expected too");
  }
  return Error::success();
}

llvm::Expected<Verdict> Trial::run(double blockShare, bool seeksEnds,
                                   std::optional<Run> known) {
  patches.clear();
  exact.reset();
  nearby.reset();
  RunOptions options{.sampling = {blockShare, seeksEnds},
                     .isSerial = setting.options.isSerial};
  if (Error error =
          execute(setting.task.original, setting.task.subject, inputs, options)
              .moveInto(actual))
    return error;
  Verdict verdict{.report = actual.report};
  if (actual.isSampled()) {
    patches = findSampledPatches(actual);
    if (patches.empty() && verdict.report.hazards.empty())
      return run(1, false, std::nullopt);
    if (!seeksEnds)
      verdict.notes.push_back(
          formatv("checked a sample of {0} of {1} blocks, the first and last "
                  "among them, and only what those wrote; "
                  "--all-blocks runs every one",
                  verdict.report.blocksRun, verdict.report.blocksTotal));
  }
  if (!setting.oracle)
    expected.failure = actual.failure;
  if (!setting.oracle || (actual.isSampled() && patches.empty()))
    return verdict;

  if (known)
    expected = std::move(*known);
  else if (Error error = setting.oracle->run(inputs, getReferenceOptions())
                             .moveInto(expected))
    return error;
  if (expected.failure)
    return verdict;
  if (actual.failure) {
    verdict.mismatches.push_back(
        "the program fails an assertion that the original does not: " +
        *actual.failure);
    return verdict;
  }
  if (!expected.report.hazards.empty())
    verdict.notes.push_back("the reference has a hazard of its own: " +
                            expected.report.hazards.front().message);
  auto isEmpty = [](const Values &values) { return !values.size(); };
  verdict.isEmpty = llvm::any_of(inputs, isEmpty) ||
                    llvm::any_of(expected.outputs, [&](const Output &output) {
                      return isEmpty(output.values);
                    });
  for (size_t index : llvm::seq(actual.outputs.size())) {
    verdict.maxError = verdict.maxError.value_or(0);
    if (Error error = compareOutput(index, verdict))
      return error;
  }
  if (setting.task.expectedCount)
    if (Error error = compareWithUsers(verdict))
      return error;
  return verdict;
}

llvm::Expected<Verdict> Trial::run(std::optional<Run> known) {
  constexpr double kMostWorkUnasked = 16;
  double share = std::min(1.0, setting.options.fullRunWork / setting.work);
  // The subject may not survive inputs that the original refuses.
  if (!known && setting.oracle && share == 1) {
    if (Error error =
            setting.oracle->run(inputs, getReferenceOptions()).moveInto(known))
      return error;
    if (known && known->failure) {
      expected = std::move(*known);
      return Verdict();
    }
  }
  llvm::Expected<Verdict> verdict = run(share, false, std::move(known));
  if (!verdict || verdict->isWrong() || !actual.isSampled() ||
      showsCoverage(actual, setting.isBatched))
    return verdict;

  // A persistent or reordered grid leaves its last tile to some other block.
  llvm::Expected<Verdict> second = run(share / 2, true, std::nullopt);
  if (!second || second->isWrong())
    return second;
  if (!actual.isSampled() || showsCoverage(actual, setting.isBatched))
    return verdict;
  if (share * kMostWorkUnasked >= 1)
    return run(1, false, std::nullopt);
  verdict->doubts.emplace_back(
      "the sampled blocks do not show that the grid covers its output; "
      "--all-blocks runs every one");
  return verdict;
}
