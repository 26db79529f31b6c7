//===- SampleCombiner.cpp - Whether grouping changes a reduction ----------===//
//
// All floats are taken as f64. In a narrow type, rounding would hide a body
// that only nearly regroups, such as a moving average that decays slowly.
//
//===----------------------------------------------------------------------===//

#include "Linalg/Combiner.h"
#include "Support/Evaluate.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <random>

using namespace mlir;
using namespace heddle;
using NanRule = Combiner::NanRule;

namespace {
class Sampler {
public:
  explicit Sampler(const Combiner &combiner);

  bool regroups(NanRule rule, unsigned key);
  bool isIdempotent();

private:
  using Numbers = SmallVector<Attribute, 2>;
  struct Partial {
    Numbers numbers;
    int position;
  };

  Numbers draw(int position, bool isExtreme);
  Numbers combine(const Numbers &earlier, const Numbers &later);
  Numbers combineInAnyOrder(const Numbers &start, SmallVector<Partial> parts);

  const Combiner &combiner;
  /// The combiner in f64, whose arguments are the totals and then the terms.
  Block body;
  SmallVector<Value> results;
  std::minstd_rand random;
};
} // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): a verdict must repeat.
Sampler::Sampler(const Combiner &combiner) : combiner(combiner) {
  OpBuilder b(combiner.totals.front().getContext());
  b.setInsertionPointToEnd(&body);
  auto widen = [&](Type type) {
    return isa<FloatType>(type) ? b.getF64Type() : type;
  };
  IRMapping mapping;
  for (Value value : llvm::concat<const Value>(combiner.totals, combiner.terms))
    mapping.map(value,
                body.addArgument(widen(value.getType()), value.getLoc()));
  auto getWide = [&](Value value) -> Value {
    std::optional<double> number = findNumber(value);
    if (mapping.contains(value) || !number || !isa<FloatType>(value.getType()))
      return mapping.lookupOrDefault(value);
    return arith::ConstantOp::create(b, value.getLoc(),
                                     b.getF64FloatAttr(*number));
  };
  for (Operation *op : combiner.combiningOps) {
    if (isa<arith::ExtFOp, arith::TruncFOp>(op))
      mapping.map(op->getResult(0), getWide(op->getOperand(0)));
    // A float's bits depend on its width, so these stay unknown.
    else if (!isa<arith::ConstantOp, arith::BitcastOp>(op))
      mapping.map(op->getResults(),
                  b.create(op->getLoc(), op->getName().getIdentifier(),
                           llvm::map_to_vector(op->getOperands(), getWide),
                           llvm::map_to_vector(op->getResultTypes(), widen),
                           op->getAttrs())
                      ->getResults());
  }
  results = llvm::map_to_vector(combiner.results, getWide);
}

/// Whether `term` is a loop's index, perhaps moved or cast, and so never ties.
static bool isIndexOfLoop(Value term) {
  Operation *op = term.getDefiningOp();
  if (isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp, arith::SIToFPOp,
                      arith::AddIOp, affine::AffineApplyOp>(op))
    return llvm::any_of(op->getOperands(), isIndexOfLoop);
  return isa_and_present<linalg::IndexOp>(op);
}

Sampler::Numbers Sampler::draw(int position, bool isExtreme) {
  // So few that there are ties. Integers may also overflow.
  constexpr std::array kFloats = {-1.375, 0.75, 2.125, 3.5};
  return llvm::map_to_vector<2>(
      llvm::seq(combiner.terms.size()), [&](size_t index) -> Attribute {
        Type type = body.getArgument(index).getType();
        bool counts = isIndexOfLoop(combiner.terms[index]);
        double number = counts ? position : kFloats[random() % kFloats.size()];
        if (isa<FloatType>(type))
          return FloatAttr::get(
              type, isExtreme && !counts && random() % 4 == 0 ? NAN : number);
        unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
        APInt integer(bits, static_cast<int64_t>(number), /*isSigned=*/true,
                      /*implicitTrunc=*/true);
        if (!counts && isExtreme && random() % 2)
          integer += APInt::getSignedMaxValue(bits);
        return IntegerAttr::get(type, integer);
      });
}

Sampler::Numbers Sampler::combine(const Numbers &earlier,
                                  const Numbers &later) {
  DenseMap<Value, Attribute> known;
  for (auto [argument, number] : llvm::zip(
           body.getArguments(), llvm::concat<const Attribute>(earlier, later)))
    known[argument] = number;
  return llvm::map_to_vector<2>(
      results, [&](Value result) { return evaluate(result, known); });
}

static bool isNan(Attribute number) {
  auto real = dyn_cast_if_present<FloatAttr>(number);
  return real && real.getValue().isNaN();
}

static bool areSame(Attribute a, Attribute b) {
  return a && (a == b || (isNan(a) && isNan(b)));
}

/// Far below the least change that an f32 can make to a factor of 1.
static bool areClose(Attribute a, Attribute b) {
  constexpr double kTolerance = 1e-11;
  auto x = dyn_cast_if_present<FloatAttr>(a),
       y = dyn_cast_if_present<FloatAttr>(b);
  return areSame(a, b) ||
         (x && y && x.getValue().isFinite() &&
          std::abs(x.getValueAsDouble() - y.getValueAsDouble()) <=
              kTolerance * std::max(1.0, std::abs(x.getValueAsDouble())));
}

/// As tile.reduce or tile.scan is given it; see Combine.cpp.
Sampler::Numbers Sampler::combineInAnyOrder(const Numbers &start,
                                            SmallVector<Partial> parts) {
  while (parts.size() > 1) {
    // A scan joins only neighbours.
    size_t index = random() % (parts.size() - 1);
    if (!combiner.isScan)
      std::swap(parts[index], parts[random() % parts.size()]);
    auto [earlier, later] = std::ranges::minmax(
        {parts[index], parts[index + 1]}, {}, &Partial::position);
    Numbers both = combine(earlier.numbers, later.numbers);
    parts[index] = {both, llvm::equal(both, earlier.numbers, areSame)
                              ? earlier.position
                              : later.position};
    parts.erase(parts.begin() + index + 1);
  }
  return parts.empty() ? start : combine(start, parts.front().numbers);
}

bool Sampler::regroups(NanRule rule, unsigned key) {
  constexpr int kTrials = 48, kTerms = 5;
  for (int trial = 0; trial < kTrials; ++trial) {
    bool isExtreme = trial >= kTrials / 2;
    Numbers start = draw(0, false), expected = start, last;
    SmallVector<Partial> parts;
    for (int position = 1; position <= kTerms; ++position) {
      Numbers terms = draw(position, isExtreme);
      expected = combine(expected, terms);
      if (!last.empty())
        continue;
      if (rule == NanRule::None || !isNan(terms[key]))
        parts.push_back({terms, position});
      else if (rule == NanRule::Final)
        last = terms;
    }
    Numbers grouped = combineInAnyOrder(start, parts);
    if (!llvm::equal(expected, last.empty() ? grouped : combine(grouped, last),
                     areClose))
      return false;
  }
  return true;
}

bool Sampler::isIdempotent() {
  return llvm::all_of(llvm::seq(8), [&](int) {
    Numbers start = draw(0, false), total = combine(start, draw(1, false));
    return combine(start, total) == total && combine(total, start) == total;
  });
}

bool heddle::sampleCombiner(Combiner &combiner) {
  Sampler sampler(combiner);
  for (NanRule rule : {NanRule::None, NanRule::Skipped, NanRule::Final}) {
    for (auto [key, term] : llvm::enumerate(combiner.terms)) {
      if ((rule == NanRule::None
               ? key > 0
               : combiner.isScan || !isa<FloatType>(term.getType())) ||
          !sampler.regroups(rule, key))
        continue;
      combiner.nanRule = rule;
      combiner.key = key;
      // A part's result would not say what came before its NaN.
      combiner.isIdempotent = rule != NanRule::Final && sampler.isIdempotent();
      return true;
    }
  }
  return false;
}
