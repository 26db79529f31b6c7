//===- Combiner.cpp - The part of a reduction that may be regrouped -------===//
//
// Linalg leaves the order of a reduction open, but some bodies only mean
// something in a loop's order, such as a moving average. A body of single ops
// like addf is known to regroup. Any other must show it on a few numbers.
//
//===----------------------------------------------------------------------===//

#include "Linalg/Combiner.h"

#include "Analysis/Contraction.h"
#include "Linalg/ToTiles/VectorizeBody.h"
#include "Support/Evaluate.h"
#include "Support/Refusal.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

#include <random>

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;

static bool isConstant(Value value) {
  return matchPattern(value, m_Constant());
}

/// Finds a term and an identity for each total, if each has one op to itself.
static bool matchSingleOps(Combiner &combiner, const DenseSet<Value> &depends) {
  for (auto [total, result] : llvm::zip(combiner.totals, combiner.results)) {
    Operation *op = result.getDefiningOp();
    Type type = total.getType();
    // Upstream would ask an index for its width, or an fp8 for an infinity.
    if (!op || op->getNumOperands() != 2 || !total.hasOneUse() ||
        *total.user_begin() != op || type.isIndex() ||
        (isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 16))
      return false;
    Value term = op->getOperand(op->getOperand(0) == total);
    std::optional<TypedAttr> identity = arith::getNeutralElement(op);
    if (!identity || depends.contains(term))
      return false;
    combiner.terms.push_back(term);
    combiner.identities.push_back(*identity);
  }
  return true;
}

namespace {
/// Runs a combiner on a few numbers, to see whether their grouping matters.
class Sampler {
public:
  explicit Sampler(const Combiner &combiner);

  /// Whether all the groupings that a kernel may take give what a loop would.
  bool regroups();
  bool isIdempotent();
  bool skipsNan(unsigned term);

private:
  using Numbers = SmallVector<Attribute, 2>;
  struct Partial {
    Numbers numbers;
    int position;
  };

  Numbers draw(int position);
  Numbers combine(const Numbers &earlier, const Numbers &later) const;
  /// As tile.reduce is given it; see Combine.cpp.
  Partial combineByPosition(Partial a, Partial b) const;

  const Combiner &combiner;
  /// A few numbers, so that there are ties, and any that the body compares to.
  SmallVector<double> pool = {-1.375, 0.75, 2.125, 3.5};
  std::minstd_rand random; // NOLINT(cert-msc51-cpp): the same on every run.
};
} // namespace

Sampler::Sampler(const Combiner &combiner) : combiner(combiner) {
  for (Operation *op : combiner.combiningOps)
    for (Value operand : op->getOperands())
      if (std::optional<double> number = findNumber(operand);
          number && std::abs(*number) > 4 && std::abs(*number) < 1e15)
        pool.append({*number, -*number});
}

/// Whether `term` is a loop's index, perhaps moved or cast, and so never ties.
static bool isIndexOfLoop(Value term) {
  Operation *op = term.getDefiningOp();
  if (isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp, arith::SIToFPOp,
                      arith::AddIOp, affine::AffineApplyOp>(op))
    return llvm::any_of(op->getOperands(), isIndexOfLoop);
  return isa_and_present<linalg::IndexOp>(op);
}

Sampler::Numbers Sampler::draw(int position) {
  return llvm::map_to_vector<2>(combiner.terms, [&](Value term) -> Attribute {
    double number =
        isIndexOfLoop(term) ? position : pool[random() % pool.size()];
    Type type = term.getType();
    if (isa<FloatType>(type))
      return FloatAttr::get(type, number);
    return IntegerAttr::get(
        type, APInt(type.isIndex() ? 64 : type.getIntOrFloatBitWidth(),
                    static_cast<int64_t>(number), /*isSigned=*/true,
                    /*implicitTrunc=*/true));
  });
}

Sampler::Numbers Sampler::combine(const Numbers &earlier,
                                  const Numbers &later) const {
  DenseMap<Value, Attribute> known;
  for (auto [index, total] : llvm::enumerate(combiner.totals)) {
    known[total] = earlier[index];
    known[combiner.terms[index]] = later[index];
  }
  return llvm::map_to_vector<2>(
      combiner.results, [&](Value result) { return evaluate(result, known); });
}

static bool areClose(Attribute a, Attribute b) {
  auto x = dyn_cast_if_present<FloatAttr>(a),
       y = dyn_cast_if_present<FloatAttr>(b);
  if (!x || !y || a == b)
    return a && a == b;
  constexpr int kSpareBits = 6;
  int bits =
      static_cast<int>(cast<FloatType>(x.getType()).getFPMantissaWidth());
  double first = x.getValueAsDouble(), second = y.getValueAsDouble();
  return std::abs(first - second) <=
         std::ldexp(std::max(1.0, std::abs(first)), kSpareBits - bits);
}

Sampler::Partial Sampler::combineByPosition(Partial a, Partial b) const {
  if (b.position < a.position)
    std::swap(a, b);
  Numbers both = combine(a.numbers, b.numbers);
  return {both, both == a.numbers ? a.position : b.position};
}

bool Sampler::regroups() {
  constexpr int kTrials = 24, kTerms = 5;
  for (int trial = 0; trial < kTrials; ++trial) {
    Numbers start = draw(0), expected = start;
    SmallVector<Partial> parts;
    for (int position = 1; position <= kTerms; ++position) {
      parts.push_back({draw(position), position});
      expected = combine(expected, parts.back().numbers);
    }
    // A scan joins only neighbours.
    while (parts.size() > 1) {
      size_t index = random() % (parts.size() - 1);
      if (!combiner.isScan)
        std::swap(parts[index], parts[random() % parts.size()]);
      parts[index] = combineByPosition(parts[index], parts[index + 1]);
      parts.erase(parts.begin() + index + 1);
    }
    if (!llvm::equal(expected, combine(start, parts.front().numbers), areClose))
      return false;
  }
  return true;
}

bool Sampler::isIdempotent() {
  return llvm::all_of(llvm::seq(8), [&](int) {
    Numbers start = draw(0), total = combine(start, draw(1));
    return combine(start, total) == total && combine(total, start) == total;
  });
}

bool Sampler::skipsNan(unsigned term) {
  Numbers total = draw(0), later = draw(1);
  if (!isa<FloatAttr>(later[term]))
    return false;
  later[term] = FloatAttr::get(combiner.terms[term].getType(), NAN);
  return combine(total, later) == total;
}

/// Finds which total each of the values that the combining ops take goes with.
static bool matchBySamples(Combiner &combiner, const DenseSet<Value> &depends) {
  constexpr size_t kMostTotals = 4;
  llvm::SetVector<Value> terms;
  for (Operation *op : combiner.combiningOps)
    for (Value operand : op->getOperands())
      if (!depends.contains(operand) && !isConstant(operand))
        terms.insert(operand);
  if (terms.size() != combiner.totals.size() || terms.size() > kMostTotals)
    return false;
  auto order = llvm::to_vector(llvm::seq(terms.size()));
  do {
    combiner.terms = llvm::map_to_vector<2>(
        order, [&](size_t index) { return terms[index]; });
    if (!llvm::equal(ValueRange(combiner.terms).getTypes(),
                     ValueRange(combiner.totals).getTypes()))
      continue;
    Sampler sampler(combiner);
    if (!sampler.regroups())
      continue;
    combiner.isIdempotent = sampler.isIdempotent();
    for (unsigned term : llvm::seq<unsigned>(terms.size()))
      if (sampler.skipsNan(term))
        combiner.skippedIfNan.push_back(term);
    return !combiner.isScan || combiner.skippedIfNan.empty();
  } while (std::ranges::next_permutation(order).found);
  return false;
}

llvm::Expected<Combiner> Combiner::match(LinalgOp op) {
  if (!op.getNumReductionLoops())
    return refuse(op, "this op has no reduction");
  if (llvm::Error error = checkTileForm(op, LoopForm::Linear))
    return error;
  Combiner combiner;
  DenseSet<Value> depends, needed;
  bool isRegular = true;
  for (OpOperand &output : op.getDpsInitsMutable()) {
    Value total = op.getMatchingBlockArgument(&output);
    if (isRunningOutput(op, output)) {
      combiner.isScan = true;
      isRegular &= total.use_empty();
      continue;
    }
    combiner.outputs.push_back(&output);
    combiner.totals.push_back(total);
    combiner.results.push_back(op.getMatchingYieldValue(&output)->get());
  }
  depends.insert_range(combiner.totals);
  needed.insert_range(combiner.results);
  auto body = op.getBlock()->without_terminator();
  auto isIn = [](const DenseSet<Value> &set, ValueRange values) {
    return llvm::any_of(values,
                        [&](Value value) { return set.contains(value); });
  };
  for (Operation &inner : llvm::reverse(body))
    if (isIn(needed, inner.getResults()))
      needed.insert_range(inner.getOperands());
  // What a scan stores may use the new totals, but nothing on the way to them.
  DenseSet<Value> hidden(llvm::from_range, combiner.totals);
  for (Operation &inner : body) {
    if (!isIn(depends, inner.getOperands())) {
      combiner.termOps.push_back(&inner);
      continue;
    }
    depends.insert_range(inner.getResults());
    if (!isIn(needed, inner.getResults())) {
      combiner.laterOps.push_back(&inner);
      isRegular &= !combiner.isScan || !isIn(hidden, inner.getOperands());
      continue;
    }
    combiner.combiningOps.push_back(&inner);
    for (Value result : inner.getResults())
      if (!llvm::is_contained(combiner.results, result))
        hidden.insert(result);
  }
  isRegular &= !isIn(hidden, op.getBlock()->getTerminator()->getOperands()) &&
               llvm::all_of(combiner.results, [&](Value result) {
                 return depends.contains(result);
               });
  if (isRegular && matchSingleOps(combiner, depends))
    return combiner;
  combiner.identities.clear();
  if (isRegular && matchBySamples(combiner, depends))
    return combiner;
  return refuse(op,
                "this reduction's body cannot combine two partial results, so "
                "its terms must be taken one by one",
                {"give tile_reduction [1]"});
}

bool heddle::hasCombiner(Operation *op) {
  return isReduction(op) &&
         !llvm::errorToBool(Combiner::match(cast<LinalgOp>(op)).takeError());
}

SmallVector<Value> Combiner::apply(OpBuilder &b, ValueRange earlier,
                                   ValueRange later) const {
  Coord shape = isa<VectorType>(earlier.front().getType())
                    ? tile::getShape(earlier.front())
                    : Coord();
  SmallVector<Value> combined;
  if (!identities.empty()) {
    for (auto [result, x, y] : llvm::zip(results, earlier, later))
      combined.push_back(
          applyToTiles(b, result.getDefiningOp(), {x, y}, shape)->getResult(0));
    return combined;
  }
  IRMapping mapping;
  mapping.map(totals, earlier);
  mapping.map(terms, later);
  for (Operation *op : combiningOps)
    for (Value operand : op->getOperands())
      if (!mapping.contains(operand) && isConstant(operand))
        b.clone(*operand.getDefiningOp(), mapping);
  vectorizeOps(b, combiningOps, shape, mapping, {});
  for (Value result : results)
    combined.push_back(mapping.lookup(result));
  return combined;
}
