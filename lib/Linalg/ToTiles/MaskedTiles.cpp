//===- MaskedTiles.cpp - The tiles of keys that a mask hides or spares ----===//

#include "Linalg/ToTiles/MaskedTiles.h"

#include "Linalg/ToTiles/VectorizeBody.h"
#include "Support/Evaluate.h"
#include "Support/ModuleTarget.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace heddle;

namespace {
/// A sum of an element's row and column, the loop's counter, a constant, and
/// indices from before the loop, each times a factor.
struct Linear {
  bool add(Value value, int64_t scale, scf::ForOp loop, bool isNarrow = false);

  int64_t row = 0, col = 0, counter = 0, constant = 0;
  llvm::MapVector<Value, int64_t> others;
  /// Whether no term can be negative.
  bool isNatural = true;
};

/// A comparison that is `hidesIf` exactly where `sum` is at least 0.
struct Mask {
  arith::CmpIOp compare;
  bool hidesIf;
  Linear sum;
};
} // namespace

/// `isNarrow` says that the sum is in 32 bits, which only positions surely fit.
bool Linear::add(Value value, int64_t scale, scf::ForOp loop, bool isNarrow) {
  Operation *op = value.getDefiningOp();
  APInt number;
  if (matchPattern(value, m_ConstantInt(&number))) {
    constant += scale * static_cast<int32_t>(number.getSExtValue());
    isNatural &= !number.isNegative();
    return number.isSignedIntN(31);
  }
  if (auto coordinate = dyn_cast_if_present<tile::CoordinateOp>(op))
    (coordinate.getDim() ? col : row) += scale;
  else if (value == loop.getInductionVar())
    counter += scale;
  else if (isa_and_present<vector::BroadcastOp>(op))
    return add(op->getOperand(0), scale, loop, isNarrow);
  else if (isa_and_present<arith::IndexCastOp>(op) &&
           !getElementTypeOrSelf(value).isIndex())
    return getByteWidth(getElementTypeOrSelf(value)) >= 4 &&
           add(op->getOperand(0), scale, loop,
               isNarrow || getByteWidth(getElementTypeOrSelf(value)) == 4);
  else if (isa_and_present<arith::AddIOp, arith::SubIOp>(op)) {
    isNatural &= isa<arith::AddIOp>(op);
    return add(op->getOperand(0), scale, loop, isNarrow) &&
           add(op->getOperand(1), isa<arith::SubIOp>(op) ? -scale : scale, loop,
               isNarrow);
  } else if (isa_and_present<arith::MulIOp>(op) &&
             matchPattern(op->getOperand(1), m_ConstantInt(&number)) &&
             number.isIntN(15) && llvm::isInt<16>(scale))
    return add(op->getOperand(0), scale * number.getSExtValue(), loop,
               isNarrow);
  else if (value.getType().isIndex() && loop.isDefinedOutsideOfLoop(value)) {
    // That is how a block's position is made.
    bool isPosition = isa_and_present<arith::IndexCastUIOp>(op);
    others[value] += scale;
    isNatural &= isPosition;
    return isPosition || !isNarrow;
  } else
    return false;
  return true;
}

/// Adds the comparisons that are each enough to make `condition` `hidesIf`.
static void findComparisons(Value condition, bool hidesIf, scf::ForOp loop,
                            SmallVectorImpl<Mask> &masks) {
  using enum arith::CmpIPredicate;
  Operation *op = condition.getDefiningOp();
  if (isa_and_present<arith::XOrIOp>(op) &&
      matchPattern(op->getOperand(1), m_One()))
    return findComparisons(op->getOperand(0), !hidesIf, loop, masks);
  if (hidesIf ? isa_and_present<arith::OrIOp>(op)
              : isa_and_present<arith::AndIOp>(op))
    for (Value part : op->getOperands())
      findComparisons(part, hidesIf, loop, masks);
  auto compare = dyn_cast_if_present<arith::CmpIOp>(op);
  if (!compare || !isa<VectorType>(compare.getType()))
    return;
  arith::CmpIPredicate test =
      hidesIf ? compare.getPredicate()
              : arith::invertPredicate(compare.getPredicate());
  int64_t sign = llvm::is_contained({sgt, sge, ugt, uge}, test) ? 1 : -1;
  Linear sum{.constant =
                 llvm::is_contained({sgt, slt, ugt, ult}, test) ? -1 : 0};
  if (test != eq && test != ne && sum.add(compare.getLhs(), sign, loop) &&
      sum.add(compare.getRhs(), -sign, loop) && (test < ult || sum.isNatural) &&
      std::abs(sum.col) == 1 && sum.counter == sum.col)
    masks.push_back({compare, hidesIf, sum});
}

/// Adds those that make `score` minus infinity.
static void findMasks(Value score, scf::ForOp loop,
                      SmallVectorImpl<Mask> &masks) {
  Operation *op = score.getDefiningOp();
  if (auto select = dyn_cast_if_present<arith::SelectOp>(op)) {
    for (bool ifTrue : {true, false}) {
      if (findNumber(op->getOperand(ifTrue ? 1 : 2)) != -INFINITY)
        continue;
      findComparisons(select.getCondition(), ifTrue, loop, masks);
      return findMasks(op->getOperand(ifTrue ? 2 : 1), loop, masks);
    }
  } else if (isa_and_present<arith::ExtFOp, arith::TruncFOp, arith::AddFOp>(
                 op)) {
    for (Value operand : op->getOperands())
      findMasks(operand, loop, masks);
  } else if (isa_and_present<arith::MulFOp, arith::DivFOp>(op)) {
    if (double scale = findNumber(op->getOperand(1)).value_or(0);
        scale > 0 && std::isfinite(scale))
      findMasks(op->getOperand(0), loop, masks);
  }
}

/// Says that `condition` is `early` while `isEarly` holds.
static Value unlessEarly(Value isEarly, Value condition, bool early) {
  ImplicitLocOpBuilder b(condition.getLoc(), condition.getContext());
  b.setInsertionPointAfterValue(condition);
  return arith::SelectOp::create(
      b, isEarly,
      asTile(b, arith::ConstantIntOp::create(b, early, 1),
             tile::getShape(condition)),
      condition);
}

UnmaskedRange heddle::analyzeMasks(scf::ForOp loop, Value scores,
                                   Value &exists) {
  Coord shape = tile::getShape(scores);
  if (getConstantIntValue(loop.getStep()) != shape.col ||
      !isZeroInteger(loop.getLowerBound()))
    return {};
  SmallVector<Mask> masks;
  findMasks(scores, loop, masks);

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto getIndex = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(b, number);
  };
  // The key, in the first row or the last, at which a mask's sum is 0.
  auto getEdge = [&](const Linear &sum, bool isLeast, int64_t shift) {
    int64_t sign = -sum.col, last = sign * sum.row * (shape.row - 1);
    Value edge = getIndex(
        sign * sum.constant + shift +
        (isLeast ? std::min<int64_t>(last, 0) : std::max<int64_t>(last, 0)));
    for (auto [value, factor] : sum.others)
      edge = b.createOrFold<arith::AddIOp>(
          b.createOrFold<arith::MulIOp>(value, getIndex(sign * factor)), edge);
    return edge;
  };
  auto lower = [&](Value &bound, Value other) {
    bound = bound ? b.createOrFold<arith::MinSIOp>(bound, other) : other;
  };
  UnmaskedRange range;
  Value firstHidden = exists ? loop.getUpperBound() : Value();
  for (const Mask &mask : masks) {
    if (mask.sum.col > 0) {
      lower(firstHidden, getEdge(mask.sum, /*isLeast=*/true, 0));
      lower(range.end, getEdge(mask.sum, /*isLeast=*/false, 0));
    } else {
      range.first = b.createOrFold<arith::MaxSIOp>(
          getEdge(mask.sum, /*isLeast=*/true, 1),
          range.first ? range.first : getIndex(0));
    }
  }
  if (range.end)
    lower(range.end, loop.getUpperBound());
  if (range.first)
    range.first = b.createOrFold<arith::MulIOp>(
        b.createOrFold<arith::DivUIOp>(range.first, loop.getStep()),
        loop.getStep());
  if (!firstHidden)
    return range;

  Value bound =
      b.createOrFold<arith::SubIOp>(firstHidden, getIndex(shape.col - 1));
  b.setInsertionPointToStart(loop.getBody());
  Value isEarly = arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                        loop.getInductionVar(), bound);
  if (exists)
    exists = unlessEarly(isEarly, exists, true);
  for (Mask &mask : masks) {
    if (mask.sum.col < 0)
      continue;
    Value decided = unlessEarly(isEarly, mask.compare, !mask.hidesIf);
    mask.compare.getResult().replaceAllUsesExcept(decided,
                                                  decided.getDefiningOp());
  }
  return range;
}

/// Computes `value` again at `b`; null if it depends on the block.
static Value copyIfInvariant(OpBuilder &b, Value value, IRMapping &copies) {
  if (value.getParentBlock() != b.getBlock() || copies.contains(value))
    return copies.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  if (!op || !llvm::all_of(op->getOperands(), [&](Value operand) {
        return copyIfInvariant(b, operand, copies);
      }))
    return {};
  b.clone(*op, copies);
  return copies.lookup(value);
}

/// What the grid first divides `id` by: the blocks of one head. It is null if
/// the grid divides it by nothing.
static Value findBlocksPerHead(ImplicitLocOpBuilder &b, Value id) {
  auto narrow = id.hasOneUse()
                    ? dyn_cast<arith::IndexCastUIOp>(*id.user_begin())
                    : nullptr;
  for (Operation *user : narrow ? llvm::to_vector(narrow->getUsers())
                                : SmallVector<Operation *>()) {
    if (!isa<arith::RemUIOp>(user) || user->getOperand(0) != narrow)
      continue;
    IRMapping copies;
    return copyIfInvariant(b, user->getOperand(1), copies);
  }
  return {};
}

void heddle::startLongestFirst(ImplicitLocOpBuilder &b, Value id,
                               Value blocks) {
  // About two waves. Their heads' keys and values fit in L2 together.
  constexpr int64_t kSectionBlocks = 264;
  auto uses = llvm::to_vector(llvm::make_pointer_range(id.getUses()));
  Value perHead = findBlocksPerHead(b, id);
  auto narrow = [&](Value index) {
    return b.createOrFold<arith::IndexCastUIOp>(b.getI32Type(), index);
  };
  Value one = arith::ConstantIntOp::create(b, 1, 32), all = narrow(blocks),
        place = narrow(id);
  // Whatever that number means, the order is right if it divides the grid.
  if (perHead)
    perHead = b.createOrFold<arith::SelectOp>(
        b.createOrFold<arith::CmpIOp>(
            arith::CmpIPredicate::ult,
            b.createOrFold<arith::RemUIOp>(all, perHead), one),
        perHead, all);
  else
    perHead = all;
  Value most = b.createOrFold<arith::MaxUIOp>(
      b.createOrFold<arith::DivUIOp>(
          arith::ConstantIntOp::create(b, kSectionBlocks, 32), perHead),
      one);
  // A section takes each row of all its heads, from the last row to the first.
  Value size = b.createOrFold<arith::MulIOp>(most, perHead);
  Value inside = arith::RemUIOp::create(b, place, size),
        start = arith::SubIOp::create(b, place, inside);
  Value heads = arith::MinUIOp::create(
      b, most,
      arith::DivUIOp::create(b, arith::SubIOp::create(b, all, start), perHead));
  Value head = arith::MulIOp::create(
      b, arith::RemUIOp::create(b, inside, heads), perHead);
  Value row =
      arith::SubIOp::create(b, b.createOrFold<arith::SubIOp>(perHead, one),
                            arith::DivUIOp::create(b, inside, heads));
  Value moved = arith::IndexCastUIOp::create(
      b, b.getIndexType(),
      arith::AddIOp::create(b, start, arith::AddIOp::create(b, head, row)));
  for (OpOperand *use : uses)
    use->set(moved);
}
