//===- Compare.cpp - How close is close enough ----------------------------===//

#include "Simulator/Verify/Compare.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace heddle::sim;

/// How many times the reference's usual error one element may be off.
static constexpr double kDeviations = 8;
/// With fewer elements, a mean or a median may be small by chance.
static constexpr int64_t kEnoughElements = 64;

namespace {
struct RootMeanSquare {
  void add(double value) {
    if (!std::isfinite(value))
      return;
    squares += value * value;
    ++count;
  }
  double get() const { return std::sqrt(squares / std::max(count, 1.0)); }

  double squares = 0, count = 0;
};
} // namespace

/// Of the sizes that are finite and not zero; 0 if there are none.
static double getMedian(ArrayRef<double> numbers) {
  std::vector<double> sizes;
  for (double number : numbers)
    if (std::isfinite(number) && number != 0)
      sizes.push_back(std::abs(number));
  auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  return sizes.empty() ? 0 : *middle;
}

static double getLeastStep(const Values &values) {
  return APFloat::getSmallest(
             cast<FloatType>(values.element).getFloatSemantics())
      .convertToDouble();
}

static bool isSame(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

static double getGap(double a, double b) {
  return isSame(a, b) ? 0 : std::isnan(a - b) ? INFINITY : std::abs(a - b);
}

Yardstick::Yardstick(const Values &reference, ArrayRef<int64_t> shape,
                     ArrayRef<int64_t> positions, double error,
                     double leastTypical)
    : reference(reference), shape(shape), positions(positions),
      precision(reference.getPrecision()), rounded(reference.toDoubles()),
      exact(rounded), errors(rounded.size(), precision ? error : 0),
      leeway(rounded.size()) {
  if (precision)
    leastStep = getLeastStep(reference);
  // This is the root mean square of a normal distribution, but a few huge
  // elements do not move it.
  typical = std::max({1.5 * getMedian(rounded), leastTypical, leastStep});
}

double Yardstick::getSize(int64_t index) const {
  return std::isfinite(exact[index]) ? std::max(std::abs(exact[index]), typical)
                                     : typical;
}

double Yardstick::getLastPlace(double value) const {
  return precision && std::isfinite(value)
             ? std::max(std::ldexp(std::abs(value), 1 - precision), leastStep)
             : 0;
}

double Yardstick::getTolerance(int64_t index) const {
  return errors[index] * getSize(index) + getLastPlace(exact[index]) +
         leeway[index];
}

std::vector<double> Yardstick::getErrors(ArrayRef<double> rounded,
                                         ArrayRef<double> exact) const {
  std::vector<double> shares(rounded.size(), NAN);
  for (size_t i : llvm::seq(rounded.size()))
    if (double gap = std::abs(rounded[i] - exact[i]);
        std::isfinite(gap) && gap > 0)
      shares[i] =
          gap <= std::max(std::ldexp(
                              1.0, std::ilogb(exact[i] ? exact[i] : leastStep) -
                                       precision),
                          leastStep / 2)
              ? 0
              : gap / std::max(std::abs(exact[i]), typical);
  return shares;
}

void Yardstick::measure(const Values &values) {
  twin = values;
  exact = values.toDoubles();
  if (!precision || exact.empty())
    return;
  std::vector<double> shares = getErrors(rounded, exact);
  // Rows and columns may each have a size of their own. A tie that broke the
  // other way is no rounding, and must not blind the rest.
  int64_t length = shape.empty() ? 1 : shape.back();
  std::vector<RootMeanSquare> rows(llvm::product_of(shape) / length),
      columns(length);
  RootMeanSquare all;
  double usual = getMedian(shares);
  for (int64_t i : llvm::seq(std::ssize(shares))) {
    all.add(std::min(shares[i], 8 * usual));
    columns[getPosition(i) % length].add(std::min(shares[i], 16 * usual));
    rows[getPosition(i) / length].add(std::min(shares[i], 32 * usual));
  }
  for (int64_t i : llvm::seq(std::ssize(shares))) {
    errors[i] = std::max(
        errors[i],
        kDeviations * std::max({all.get(), rows[getPosition(i) / length].get(),
                                columns[getPosition(i) % length].get()}));
    if (shares[i] > 0)
      leeway[i] = 2 * std::abs(rounded[i] - exact[i]);
  }
}

void Yardstick::measureNearby(ArrayRef<OutputPair> nearby, bool rounds) {
  std::vector<double> moves(exact.size());
  std::vector<RootMeanSquare> own(exact.size());
  for (const OutputPair &run : nearby) {
    std::vector<double> near = run.reference.toDoubles(),
                        nearExact = run.exact.toDoubles();
    std::vector<double> shares = getErrors(near, nearExact);
    for (int64_t i : llvm::seq(std::ssize(exact))) {
      own[i].add(shares[i]);
      moves[i] = std::max({moves[i], getGap(near[i], rounded[i]) / getSize(i),
                           getGap(nearExact[i], exact[i]) / getSize(i)});
    }
  }
  // Where hardly anything moves, whatever does is a jump.
  bool mostMove = 2 * llvm::count(moves, 0.0) < std::ssize(moves);
  double usual = precision && mostMove ? getMedian(moves) : 0;
  for (int64_t i : llvm::seq(std::ssize(exact))) {
    if (precision)
      errors[i] = std::max(
          {errors[i], kDeviations * own[i].get(), rounds ? 2 * usual : 0});
    if (rounds || moves[i] > 4 * usual)
      leeway[i] += (precision ? 2 : 1.001) * moves[i] * getSize(i);
  }
}

double Yardstick::getDistance(ArrayRef<double> a, ArrayRef<double> b,
                              double (Yardstick::*getUnit)(int64_t)
                                  const) const {
  RootMeanSquare distance;
  for (int64_t i : llvm::seq(std::ssize(a)))
    distance.add(std::min(std::abs(a[i] - b[i]) / (this->*getUnit)(i), 1.0));
  return distance.get();
}

void Yardstick::addMismatch(Comparison &result, int64_t index, double got,
                            double wanted, double tolerance) const {
  if (result.mismatches++)
    return;
  Shape place;
  index = getPosition(index);
  for (int64_t size : llvm::reverse(shape)) {
    place.insert(place.begin(), index % size);
    index /= size;
  }
  llvm::raw_string_ostream(result.problem)
      << llvm::formatv("[{0}] is ",
                       llvm::make_range(place.begin(), place.end()))
      << llvm::format("%.10g, not %.10g (tolerance %.3g)", got, wanted,
                      tolerance);
}

static Comparison summarize(Comparison result, int64_t count) {
  if (result.mismatches)
    result.problem = llvm::formatv("differs in {0} of {1} elements; {2}",
                                   result.mismatches, count, result.problem);
  return result;
}

Comparison Yardstick::compare(const Values &actual) const {
  Comparison result;
  std::vector<double> got = actual.toDoubles();
  for (int64_t i : llvm::seq(actual.size())) {
    if (actual.getBits(i) == reference.getBits(i))
      continue;
    double gap = getGap(got[i], rounded[i]), tolerance = getTolerance(i);
    result.maxError = std::max(result.maxError, gap);
    // A double does not hold every integer.
    bool passes = precision || tolerance
                      ? std::min(gap, getGap(got[i], exact[i])) <= tolerance
                      : twin && actual.getBits(i) == twin->getBits(i);
    if (!passes)
      addMismatch(result, i, got[i], rounded[i], tolerance);
  }
  // Errors that are each within bounds may still be far too common.
  constexpr double kMostOnAverage = 0.45;
  if (!result.mismatches && precision && actual.size() >= kEnoughElements) {
    double distance =
        std::min(getDistance(got, rounded, &Yardstick::getTolerance),
                 getDistance(got, exact, &Yardstick::getTolerance));
    if (distance > kMostOnAverage)
      llvm::raw_string_ostream(result.problem)
          << llvm::format("is off by %.2g of its size on average, which is "
                          "more than rounding explains",
                          getDistance(got, rounded, &Yardstick::getSize));
  }
  return summarize(result, actual.size());
}

Comparison Yardstick::compare(const Values &actual,
                              const Values &expected) const {
  Comparison result;
  std::vector<double> got = actual.toDoubles(), numbers = expected.toDoubles();
  // Storing it in a narrower type has rounded it.
  int bits = expected.getPrecision();
  bool isNarrower = bits && bits < precision;
  double step = isNarrower ? getLeastStep(expected) : 0;
  for (int64_t i : llvm::seq(actual.size())) {
    double wanted = numbers[getPosition(i)], gap = getGap(got[i], wanted),
           tolerance = 2 * getTolerance(i);
    if (isNarrower && std::isfinite(wanted))
      tolerance += std::max(std::ldexp(std::abs(wanted), -bits), step);
    result.maxError = std::max(result.maxError, gap);
    if (gap > tolerance)
      addMismatch(result, i, got[i], wanted, tolerance);
  }
  return summarize(result, actual.size());
}

std::vector<int64_t> Yardstick::findDifferences(ArrayRef<double> got) const {
  // A tie that broke the other way says nothing of precision.
  std::vector<int64_t> places;
  for (int64_t i : llvm::seq(std::ssize(got)))
    if (got[i] != rounded[i] && std::isfinite(got[i] - rounded[i]) &&
        leeway[i] <= errors[i] * getSize(i))
      places.push_back(i);
  if (std::ssize(places) < std::max(kEnoughElements, std::ssize(got) / 16))
    places.clear();
  return places;
}

bool Yardstick::oftenDiffers(const Values &actual) const {
  return !findDifferences(actual.toDoubles()).empty();
}

std::string Yardstick::findLostPrecision(const Values &actual,
                                         const Values &exact,
                                         double allowed) const {
  constexpr double kMostTimes = 2.25;
  std::vector<double> got = actual.toDoubles(), numbers = exact.toDoubles();
  std::vector<int64_t> places = findDifferences(got);
  auto getMeanError = [&](ArrayRef<double> values) {
    double sum = 0;
    for (int64_t i : places)
      sum += std::abs(values[i] - numbers[i]) / getSize(i);
    return sum / static_cast<double>(places.size());
  };
  double error = getMeanError(got), own = getMeanError(rounded);
  std::string problem;
  if (error > std::max(kMostTimes * own, own + allowed))
    llvm::raw_string_ostream(problem) << llvm::format(
        "has lost precision: where it differs, it is off by %.2g of its size "
        "on average, and the original by %.2g",
        error, own);
  return problem;
}

bool Yardstick::isSwamped(const Values &actual) const {
  std::vector<double> got = actual.toDoubles();
  return precision && std::min(getDistance(got, rounded, &Yardstick::getSize),
                               getDistance(got, exact, &Yardstick::getSize)) >
                          std::max(0.1, std::ldexp(2.0, -precision));
}

std::pair<double, double>
heddle::sim::getNonFiniteShares(const Values &values) {
  double nans = 0, infinities = 0, count = std::max<double>(values.size(), 1);
  for (double value : values.toDoubles()) {
    nans += std::isnan(value);
    infinities += std::isinf(value);
  }
  return {nans / count, infinities / count};
}

double heddle::sim::getRootMeanSquare(const Values &values) {
  RootMeanSquare all;
  for (double value : values.toDoubles())
    all.add(value);
  return all.get();
}

int64_t heddle::sim::countChanges(const Values &a, const Values &b) {
  int precision = a.getPrecision();
  double least =
      precision ? std::clamp(std::ldexp(16.0, -precision), 0x1p-16, 0x1p-4) : 0;
  return llvm::count_if(llvm::zip(a.toDoubles(), b.toDoubles()),
                        [&](auto pair) {
                          auto [x, y] = pair;
                          return std::isfinite(x) != std::isfinite(y) ||
                                 std::abs(x - y) > least * std::abs(x);
                        });
}
