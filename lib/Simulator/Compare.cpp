//===- Compare.cpp - Test data, and how close is close enough -------------===//

#include "Simulator/Compare.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace heddle::sim;

Precision::Precision(const Arithmetic &arithmetic)
    : dataBits(arithmetic.inputBits),
      typicalSum(std::sqrt(std::max<int64_t>(arithmetic.depth, 4))),
      outputsAreSums(!arithmetic.hasElementwise && arithmetic.reductions <= 1),
      isChain(arithmetic.reductions > 1) {
  auto fewUnits = [](int bits) { return std::ldexp(4.0, -bits); };
  // K roundings add up like a random walk. A quarter of the least product is
  // the most that still shows a dropped one.
  double rounding = typicalSum * fewUnits(arithmetic.accumulatorBits);
  tolerance = std::min(rounding, 1.0 / 16 / typicalSum);
  if (tolerance < rounding || !outputsAreSums) {
    auto wholeBits = static_cast<int>(std::ceil(std::log2(4 * typicalSum)));
    dataBits =
        std::clamp((arithmetic.accumulatorBits - wholeBits) / 2, 0, dataBits);
  }
  tolerance = std::max(tolerance, 2 * fewUnits(arithmetic.functionBits));
  // With weights that are not of our choosing, a sum may round either way as an
  // epilogue narrows it.
  if (arithmetic.hasConstants && arithmetic.hasElementwise)
    tolerance = std::max(tolerance, fewUnits(arithmetic.narrowestBits));
  // Only the first of a chain of reductions has inputs of our choosing.
  if (arithmetic.reductions > 1)
    tolerance =
        std::max({tolerance, 2 * rounding, fewUnits(arithmetic.narrowestBits),
                  4 * fewUnits(arithmetic.inputBits)});
}

/// The SplitMix64 generator, which is fast and the same everywhere.
static uint64_t getNextRandom(uint64_t &state) {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

void heddle::sim::fillRandomly(const Array &array, const Precision &precision,
                               uint64_t seed) {
  uint64_t state = getNextRandom(seed);
  ElementCodec codec(array.element);
  auto fill = [&](auto makeBits) {
    array.forEachElement([&](std::byte *element) {
      uint64_t bits = makeBits(getNextRandom(state));
      std::memcpy(element, &bits, codec.getBytes());
    });
  };
  auto type = dyn_cast<FloatType>(array.element);
  if (array.element.isIndex()) {
    fill([](uint64_t) { return 1; });
    return;
  }
  if (!type) {
    uint64_t mask = llvm::maxUIntN(array.element.getIntOrFloatBitWidth());
    // A boolean that is never zero would test nothing.
    fill([&](uint64_t random) {
      return std::max<uint64_t>(random & mask, mask > 1);
    });
    return;
  }

  // Counting down from the bits of 1.0 steps through [0.5, 1].
  uint64_t one =
      APFloat::getOne(type.getFloatSemantics()).bitcastToAPInt().getZExtValue();
  auto precisionBits = static_cast<int>(type.getFPMantissaWidth());
  int bits = std::min(precision.dataBits, precisionBits);
  uint64_t choices = bits ? (uint64_t{1} << (bits - 1)) + 1 : 1;
  uint64_t sign = APFloat::semanticsHasSignedRepr(type.getFloatSemantics())
                      ? uint64_t{1} << (type.getWidth() - 1)
                      : 0;
  fill([&](uint64_t random) {
    uint64_t steps = (random >> 1) % choices;
    return (one - (steps << (precisionBits - bits))) | (random & 1) * sign;
  });
}

/// Visits the pairs of elements to check, with their index in row-major order.
template <typename Visitor>
static void forEachPair(const Array &actual, const Array &expected,
                        function_ref<bool(const std::byte *)> isChecked,
                        Visitor visit) {
  std::vector<std::pair<std::byte *, int64_t>> expectedRows;
  expected.forEachRow([&](std::byte *first, int64_t step) {
    expectedRows.emplace_back(first, step);
  });
  int64_t row = 0, length = actual.getRowLength();
  actual.forEachRow([&](std::byte *first, int64_t step) {
    auto [other, otherStep] = expectedRows[row];
    for (int64_t i = 0; i < length; ++i)
      if (!isChecked || isChecked(first + i * step))
        visit(first + i * step, other + i * otherStep, row * length + i);
    ++row;
  });
}

Comparison
heddle::sim::compare(const Array &actual, const Array &expected,
                     const Precision &precision,
                     function_ref<bool(const std::byte *)> isChecked) {
  ElementCodec codec(actual.element);
  auto type = dyn_cast<FloatType>(actual.element);
  Comparison result;

  // An epilogue that scales the sums scales their errors too.
  double squares = 0, finite = 0;
  // In a chain, a row may be far larger than most: an early one of causal
  // attention.
  int64_t length = actual.getRowLength();
  std::vector<double> rowSquares(precision.isChain && length
                                     ? llvm::product_of(actual.shape) / length
                                     : 0);
  if (type)
    forEachPair(actual, expected, isChecked,
                [&](std::byte *, std::byte *element, int64_t index) {
                  if (double value = codec.read(element);
                      std::isfinite(value)) {
                    squares += value * value;
                    if (precision.isChain)
                      rowSquares[index / length] += value * value;
                    ++finite;
                  }
                });
  // A handful of elements may all be small by chance.
  constexpr double kEnoughElements = 64;
  double typical = std::sqrt(squares / std::max(finite, 1.0));
  if (precision.outputsAreSums || finite < kEnoughElements)
    typical = std::max(typical, precision.typicalSum);
  // The last rounding may go the other way.
  double lastPlace =
      type ? std::ldexp(2.0, -static_cast<int>(type.getFPMantissaWidth())) : 0;

  forEachPair(
      actual, expected, isChecked,
      [&](std::byte *left, std::byte *right, int64_t index) {
        double got = codec.read(left), wanted = codec.read(right);
        ++result.compared;
        if (std::isnan(got) && std::isnan(wanted)) {
          ++result.bothNan;
          return;
        }
        if (type ? got == wanted
                 : codec.readBits(left) == codec.readBits(right))
          return;
        double error =
            std::isnan(got - wanted) ? INFINITY : std::abs(got - wanted);
        double tolerance = 0;
        if (type && std::isfinite(wanted))
          tolerance = precision.tolerance *
                          std::max({typical, std::abs(wanted),
                                    precision.isChain
                                        ? std::sqrt(rowSquares[index / length] /
                                                    static_cast<double>(length))
                                        : 0}) +
                      lastPlace * std::abs(wanted);
        result.maxError = std::max(result.maxError, error);
        if ((type && error <= tolerance) || result.mismatches++)
          return;
        Shape position;
        for (int64_t size : llvm::reverse(actual.shape)) {
          position.insert(position.begin(), index % size);
          index /= size;
        }
        llvm::raw_string_ostream(result.example)
            << llvm::formatv("[{0}] is ",
                             llvm::make_range(position.begin(), position.end()))
            << llvm::format("%.10g, not %.10g (tolerance %.3g)", got, wanted,
                            tolerance);
      });
  return result;
}
