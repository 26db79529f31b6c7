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
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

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

/// Whether the combining ops hold a total within fixed bounds, which samples
/// might never reach.
static bool clamps(const Combiner &combiner) {
  using namespace arith;
  return llvm::any_of(combiner.combiningOps, [](Operation *op) {
    return isa<CmpFOp, CmpIOp, MaximumFOp, MaxNumFOp, MinimumFOp, MinNumFOp,
               MaxSIOp, MaxUIOp, MinSIOp, MinUIOp, math::ClampFOp>(op) &&
           llvm::any_of(op->getOperands(),
                        [](Value x) { return findNumber(x).has_value(); });
  });
}

/// Finds which total each of `terms` goes with, such that they regroup.
static bool matchBySamples(Combiner &combiner, ArrayRef<Value> terms) {
  constexpr size_t kMostTotals = 4;
  if (terms.size() != combiner.totals.size() || terms.size() > kMostTotals ||
      clamps(combiner))
    return false;
  auto order = llvm::to_vector(llvm::seq(terms.size()));
  do {
    combiner.terms = llvm::map_to_vector<2>(
        order, [&](size_t index) { return terms[index]; });
    if (llvm::equal(ValueRange(combiner.terms).getTypes(),
                    ValueRange(combiner.totals).getTypes()) &&
        sampleCombiner(combiner))
      return true;
  } while (std::ranges::next_permutation(order).found);
  return false;
}

/// The terms are what the combining ops take from the others. Failing that, as
/// in `log(exp(total) + exp(x))`, they are the inputs themselves.
static bool matchAnyOps(LinalgOp op, Combiner &combiner,
                        const DenseSet<Value> &depends) {
  llvm::SetVector<Value> terms;
  for (Operation *inner : combiner.combiningOps)
    for (Value operand : inner->getOperands())
      if (!depends.contains(operand) && !isConstant(operand))
        terms.insert(operand);
  if (matchBySamples(combiner, terms.getArrayRef()))
    return true;
  if (combiner.isScan || op.hasIndexSemantics())
    return false;
  combiner.termOps.append(combiner.combiningOps);
  combiner.combiningOps = std::exchange(combiner.termOps, {});
  return matchBySamples(combiner,
                        llvm::to_vector_of<Value>(op.getRegionInputArgs()));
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
  if (isRegular && matchAnyOps(op, combiner, depends))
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
