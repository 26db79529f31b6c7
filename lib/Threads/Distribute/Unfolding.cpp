//===- Unfolding.cpp - Addresses in a view without strides ----------------===//

#include "Threads/Distribute/Unfolding.h"

#include "Analysis/Divisibility.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace heddle;

/// The bit of a word of taps that stands for a false predicate.
static constexpr int64_t kOffBit = 31;

/// Whether a static size leaves 32 bits too few for indices and guards. The
/// host checks the dynamic ones.
static bool isLong(tile::UnfoldOp view) {
  auto isLarge = [](int64_t size) { return size > tile::kMaxShortLoop; };
  return llvm::any_of(view.getType().getShape(), isLarge) ||
         llvm::any_of(view.getLimits(), [&](Value limit) {
           return isLarge(getConstantIntValue(limit).value_or(0));
         });
}

Value Unfolding::narrow(Value index) {
  return b.createOrFold<arith::IndexCastOp>(numberType, scalars.lookup(index));
}

Value Unfolding::getNumber(int64_t number) {
  return b.getConstant(b.getIntegerAttr(numberType, number));
}

Unfolding::Part Unfolding::getZero() {
  return {b.getConstant(b.getZeroAttr(offsetType)),
          SmallVector<Value>(factors.size(), getNumber(0))};
}

Unfolding::Unfolding(ThreadBuilder &b, tile::GlobalAccess access,
                     const IRMapping &scalars)
    : b(b), view(tile::getUnfoldOp(access)), scalars(scalars),
      factors(view.getGuardFactors()),
      dims{access.getDims()[0], access.getDims()[1]},
      numberType(b.getIntegerType(isLong(view) ? 64 : 32)) {
  MemRefType source = view.getSource().getType();
  bool isSmall = source.hasStaticShape() && source.getLayout().isIdentity() &&
                 source.getNumElements() <= INT32_MAX;
  offsetType = isSmall ? numberType : b.getIndexType();
  shared.offset =
      isSmall ? narrow(view.getOffset()) : scalars.lookup(view.getOffset());
  for (ArrayRef<int64_t> row : factors)
    shared.guards.push_back(getNumber(row.back()));
  for (auto [dim, index] : llvm::enumerate(access.getIndices())) {
    const int64_t *walker = llvm::find(dims, static_cast<int64_t>(dim));
    if (walker != dims.end() && view.getDigits()[dim] > 1) {
      int64_t side = access.getTileType().getDimSize(walker - dims.begin());
      Value last = view.getExtents()[*view.getDigitsOf(*walker).rbegin()];
      if (!llvm::isPowerOf2_64(side) || !isMultiple(last, side) ||
          !isMultiple(index, side)) {
        origins[walker - dims.begin()] = narrow(index);
        continue;
      }
    }
    addIndex(shared, static_cast<int64_t>(dim), narrow(index));
  }
  if (!isLong(view))
    findTaps(access);
}

void Unfolding::findTaps(tile::GlobalAccess access) {
  // A thread's word is worth making only if a loop then reuses it.
  auto loop = access->getParentOfType<scf::ForOp>();
  for (auto [dim, origin] : llvm::zip(dims, origins))
    if (!loop ||
        (origin && !loop.isDefinedOutsideOfLoop(access.getIndices()[dim])))
      return;
  SmallVector<std::pair<int64_t, int64_t>> ranges;
  int64_t bits = 0;
  for (ArrayRef<int64_t> row : factors) {
    auto &[least, most] = ranges.emplace_back(row.back(), row.back());
    for (int64_t dim : llvm::seq(view.getType().getRank())) {
      for (int64_t digit : view.getDigitsOf(dim)) {
        if (!row[digit] || (origins[0] && dim == dims[0]) ||
            (origins[1] && dim == dims[1]))
          continue;
        std::optional<int64_t> extent =
            getConstantIntValue(view.getExtents()[digit]);
        if (!extent)
          return;
        (row[digit] < 0 ? least : most) += row[digit] * (*extent - 1);
      }
    }
    bits += most - least + 1;
  }
  if (bits <= kOffBit)
    taps = ranges;
}

/// A thread's word has a bit for each tap at which its element is padding, and
/// the block's for the taps that it is at. One AND then does for all of the
/// guards.
Value Unfolding::testTaps(ArrayRef<Value> own, Value predicate) {
  using namespace arith;
  Value outside = b.getI32(int64_t{1} << kOffBit), current = b.getI32(0);
  int64_t bit = 0;
  for (auto [range, part, common, limit] :
       llvm::zip(taps, own, shared.guards, view.getLimits())) {
    // Past the end of K the tap may be any, but the predicate is then false.
    Value place = AndIOp::create(
        b, b.createOrFold<AddIOp>(common, b.getI32(bit - range.first)),
        b.getI32(kOffBit));
    current =
        b.createOrFold<OrIOp>(ShLIOp::create(b, b.getI32(1), place), current);
    for (int64_t tap = range.first; tap <= range.second; ++tap, ++bit) {
      Value isOut = b.createOrFold<CmpIOp>(
          CmpIPredicate::uge, b.createOrFold<AddIOp>(part, b.getI32(tap)),
          narrow(limit));
      outside = b.createOrFold<OrIOp>(
          b.createOrFold<SelectOp>(isOut, b.getI32(int64_t{1} << bit),
                                   b.getI32(0)),
          outside);
    }
  }
  if (predicate)
    current = b.createOrFold<SelectOp>(predicate, current,
                                       b.getI32(int64_t{1} << kOffBit));
  return b.createOrFold<CmpIOp>(
      CmpIPredicate::eq, b.createOrFold<AndIOp>(outside, current), b.getI32(0));
}

void Unfolding::addDigit(Part &part, int64_t digit, Value number) {
  Value stride = view.getStrides()[digit];
  bool isWide = offsetType.isIndex();
  if (!isZeroInteger(stride) && !isZeroInteger(number))
    part.offset = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(
            isWide ? b.createOrFold<arith::IndexCastUIOp>(offsetType, number)
                   : number,
            isWide ? scalars.lookup(stride) : narrow(stride)),
        part.offset);
  if (int64_t step = view.getTable() ? view.getTableStridesAttr()[digit] : 0) {
    Value moved = b.createOrFold<arith::MulIOp>(number, getNumber(step));
    part.place =
        part.place ? b.createOrFold<arith::AddIOp>(part.place, moved) : moved;
  }
  for (auto [guard, row] : llvm::zip(part.guards, factors))
    if (row[digit] && !isZeroInteger(number))
      guard = b.createOrFold<arith::AddIOp>(
          guard, b.createOrFold<arith::MulIOp>(number, getNumber(row[digit])));
}

void Unfolding::addIndex(Part &part, int64_t dim, Value index) {
  int64_t first = *view.getDigitsOf(dim).begin();
  for (int64_t digit = *view.getDigitsOf(dim).rbegin(); digit > first;
       --digit) {
    // A prologue works out addresses even where there is nothing to read.
    Value extent = b.createOrFold<arith::MaxUIOp>(
        narrow(view.getExtents()[digit]), getNumber(1));
    addDigit(part, digit, b.createOrFold<arith::RemUIOp>(index, extent));
    index = b.createOrFold<arith::DivUIOp>(index, extent);
  }
  addDigit(part, first, index);
}

Unfolding::Part Unfolding::getPart(unsigned side, Place place) {
  if (dims[side] < 0)
    return getZero();
  if (auto known = parts[side].find({place.own, place.rest});
      known != parts[side].end())
    return known->second;
  Part part = getZero();
  int64_t last = *view.getDigitsOf(dims[side]).rbegin();
  Value own = numberType == place.own.getType()
                  ? place.own
                  : b.createOrFold<arith::ExtUIOp>(numberType, place.own);
  if (origins[side]) {
    addIndex(part, dims[side],
             b.createOrFold<arith::AddIOp>(
                 b.createOrFold<arith::AddIOp>(origins[side], own),
                 getNumber(place.rest)));
  } else if (place.rest) {
    part = getPart(side, {place.own, 0});
    addDigit(part, last, getNumber(place.rest));
  } else {
    addDigit(part, last, own);
  }
  return parts[side][{place.own, place.rest}] = part;
}

Value Unfolding::getPageStart(Value row, Value column) {
  Value &start = pageStarts[{row, column}];
  if (start)
    return start;
  Value place = getNumber(0);
  for (Value part : {shared.place, row, column})
    place = part ? b.createOrFold<arith::AddIOp>(place, part) : place;
  return start = view.loadPageStart(
             b, scalars.lookup(view.getTable()),
             b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(), place));
}

Value Unfolding::getOffset(std::array<Place, 2> places) {
  // A constant is added last, where it goes into the instruction.
  int64_t constant = 0;
  for (auto [place, dim, origin] : llvm::zip(places, dims, origins))
    if (dim >= 0 && !origin &&
        (!view.getTable() ||
         !view.getTableStridesAttr()[*view.getDigitsOf(dim).rbegin()]))
      if (auto stride = getConstantIntValue(
              view.getStrides()[*view.getDigitsOf(dim).rbegin()]))
        constant += std::exchange(place.rest, 0) * *stride;
  Value own = b.createOrFold<arith::AddIOp>(getPart(0, places[0]).offset,
                                            getPart(1, places[1]).offset);
  Value offset = b.createOrFold<arith::AddIOp>(own, shared.offset);
  if (!offsetType.isIndex())
    offset = b.createOrFold<arith::IndexCastOp>(b.getIndexType(), offset);
  if (view.getTable())
    offset = arith::AddIOp::create(
        b, offset,
        getPageStart(getPart(0, places[0]).place, getPart(1, places[1]).place));
  return b.createOrFold<arith::AddIOp>(offset, b.getIndex(constant));
}

Value Unfolding::exists(std::array<Place, 2> places, Value predicate) {
  Value holds = predicate;
  Part row = getPart(0, places[0]), col = getPart(1, places[1]);
  SmallVector<Value> own;
  for (auto [first, second] : llvm::zip(row.guards, col.guards))
    own.push_back(b.createOrFold<arith::AddIOp>(first, second));
  if (!taps.empty())
    return testTaps(own, predicate);
  for (auto [index, limit] : llvm::enumerate(view.getLimits())) {
    Value sum = b.createOrFold<arith::AddIOp>(own[index], shared.guards[index]);
    holds = b.both(holds, b.createOrFold<arith::CmpIOp>(
                              arith::CmpIPredicate::ult, sum, narrow(limit)));
  }
  return holds;
}
