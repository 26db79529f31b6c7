//===- Probe.cpp - Finding data that tells --------------------------------===//

#include "Simulator/Verify/Probe.h"

#include "Simulator/Verify/Compare.h"

using namespace mlir;
using namespace heddle::sim;
using Draw = function_ref<std::vector<Values>(const DataStyle &, uint64_t)>;
using Runner = function_ref<llvm::Expected<Run>(ArrayRef<Values>)>;

bool heddle::sim::dependsOnArguments(const Dataflow &flow,
                                     const Output &output) {
  if (!output.source)
    return true;
  bool depends = false;
  bool isBuffer = isa<MemRefType>(output.source.getType()) &&
                  flow.getArgument(output.source);
  for (Value source : isBuffer ? flow.getCopied(output.source) : output.source)
    flow.walkBack(source, [&](Value value) {
      return !(depends |= flow.getArgument(value).has_value());
    });
  return depends;
}

/// From 0 to 1: how much the least telling of the outputs tells.
static llvm::Expected<double> rate(Probe &probe, const Dataflow &flow,
                                   Draw draw, Runner run) {
  constexpr int64_t kEnoughChanges = 64, kMostDraws = 8;
  ArrayRef<Output> outputs = probe.run.outputs;
  SmallVector<int64_t> changes(outputs.size());
  auto isJudged = [](const Output &output) {
    return output.isWritten && output.values.size();
  };
  // A few elements may stay as they are by chance.
  auto needsMore = [&](auto pair) {
    auto [output, count] = pair;
    return isJudged(output) && !count && output.values.size() < kEnoughChanges;
  };
  for (uint64_t count = 1;
       count == 1 || (count <= kMostDraws &&
                      llvm::any_of(llvm::zip(outputs, changes), needsMore));
       ++count) {
    llvm::Expected<Run> other = run(draw(probe.style, count));
    if (!other)
      return other.takeError();
    for (auto [first, second, most] :
         llvm::zip(outputs, other->outputs, changes))
      if (isJudged(first))
        most = std::max(most, first.values.shape == second.values.shape
                                  ? countChanges(first.values, second.values)
                                  : first.values.size());
  }

  double rating = 1;
  bool isAnySensitive = false;
  SmallVector<std::string> constants;
  for (auto [output, count] : llvm::zip(outputs, changes)) {
    if (!isJudged(output))
      continue;
    double share =
        static_cast<double>(count) / static_cast<double>(output.values.size());
    bool isSensitive = share >= 0.01 || count >= kEnoughChanges;
    isAnySensitive |= isSensitive;
    if (!isSensitive && !dependsOnArguments(flow, output)) {
      constants.push_back(output.name);
      continue;
    }
    if (!isSensitive)
      probe.numbOutputs.push_back(output.name);
    auto [nans, infinities] = getNonFiniteShares(output.values);
    // Of data that all tells nothing, that with finite results is still best.
    rating = std::min(rating, std::clamp(4 * share, 1e-6, 1.0) *
                                  std::pow(1 - nans - infinities, 4) *
                                  (nans > 0.001 ? 0.5 : 1));
  }
  // A constant is checked in full beside outputs that are not, but alone it may
  // be all that a fault has left.
  if (!isAnySensitive)
    probe.numbOutputs.append(constants);
  return rating;
}

llvm::Expected<Probe> heddle::sim::findData(const Dataflow &flow, Draw draw,
                                            Runner run, bool needsSignal) {
  constexpr double kGoodRating = 0.7, kClearlyBetter = 1.25;
  constexpr std::array<DataStyle, 8> kStyles = {
      {{},
       {.scale = 0.25},
       {.isUneven = true},
       {.isPositive = true},
       {.scale = 4},
       {.scale = 0.25, .isPositive = true},
       {.scale = 4, .isPositive = true},
       {.scale = 1.0 / 16}}};
  std::optional<Probe> best, failed;
  double bestRating = 0;
  for (int64_t divisor : {1, 2, 16, 1 << 30}) {
    for (const DataStyle &style : kStyles) {
      Probe probe{style};
      probe.style.indexDivisor = divisor;
      probe.inputs = draw(probe.style, 0);
      if (llvm::Error error = run(probe.inputs).moveInto(probe.run))
        return error;
      if (probe.run.failure) {
        if (!failed)
          failed = std::move(probe);
        // An assertion may be about floats, but a small index is the likelier
        // cure.
        if (divisor > 1 && !best)
          break;
        continue;
      }
      llvm::Expected<double> rating = needsSignal && !probe.inputs.empty()
                                          ? rate(probe, flow, draw, run)
                                          : 1.0;
      if (!rating)
        return rating.takeError();
      if (*rating >= kGoodRating)
        return probe;
      if (!best || *rating > kClearlyBetter * bestRating) {
        bestRating = *rating;
        best = std::move(probe);
      }
    }
    if (best)
      return std::move(*best);
  }
  return std::move(*failed); // NOLINT(bugprone-unchecked-optional-access)
}
