//===- Unfolding.cpp - Addresses in a view without strides ----------------===//

#include "Transforms/Distribute/Unfolding.h"

#include "Analysis/AccessWidth.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace heddle;

Value Unfolding::narrow(Value index) {
  return b.createOrFold<arith::IndexCastOp>(b.getI32Type(),
                                            scalars.lookup(index));
}

Unfolding::Part Unfolding::getZero() {
  return {b.getIndex(0), SmallVector<Value>(factors.size(), b.getI32(0))};
}

Unfolding::Unfolding(ThreadBuilder &b, tile::GlobalAccess access,
                     const IRMapping &scalars)
    : b(b), view(tile::getUnfoldOp(access)), scalars(scalars),
      factors(view.getGuardFactors()),
      dims{access.getDims()[0], access.getDims()[1]} {
  shared.offset = scalars.lookup(view.getOffset());
  for (ArrayRef<int64_t> row : factors)
    shared.guards.push_back(b.getI32(row.back()));
  for (auto [dim, index] : llvm::enumerate(access.getIndices())) {
    const int64_t *walker = llvm::find(dims, static_cast<int64_t>(dim));
    if (walker != dims.end() && view.getDigits()[dim] > 1) {
      int64_t side = access.getTileType().getDimSize(walker - dims.begin());
      Value last = view.getExtents()[*view.getDigitsOf(*walker).rbegin()];
      auto kernel = access->getParentOfType<tile::KernelOp>();
      if (!llvm::isPowerOf2_64(side) || !isMultiple(last, side, kernel) ||
          !isMultiple(index, side, kernel)) {
        origins[walker - dims.begin()] = narrow(index);
        continue;
      }
    }
    addIndex(shared, static_cast<int64_t>(dim), narrow(index));
  }
}

void Unfolding::addDigit(Part &part, int64_t digit, Value number) {
  Value stride = scalars.lookup(view.getStrides()[digit]);
  if (!isZeroInteger(stride) && !isZeroInteger(number))
    part.offset = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(
            b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(), number),
            stride),
        part.offset);
  for (auto [guard, row] : llvm::zip(part.guards, factors))
    guard = b.addScaled(guard, number, row[digit]);
}

void Unfolding::addIndex(Part &part, int64_t dim, Value index) {
  int64_t first = *view.getDigitsOf(dim).begin();
  for (int64_t digit = *view.getDigitsOf(dim).rbegin(); digit > first;
       --digit) {
    // A prologue works out addresses even where there is nothing to read.
    Value extent = b.createOrFold<arith::MaxUIOp>(
        narrow(view.getExtents()[digit]), b.getI32(1));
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
  if (origins[side]) {
    addIndex(part, dims[side],
             b.createOrFold<arith::AddIOp>(
                 b.createOrFold<arith::AddIOp>(origins[side], place.own),
                 b.getI32(place.rest)));
  } else if (place.rest) {
    part = getPart(side, {place.own, 0});
    addDigit(part, last, b.getI32(place.rest));
  } else {
    addDigit(part, last, place.own);
  }
  return parts[side][{place.own, place.rest}] = part;
}

Value Unfolding::getOffset(std::array<Place, 2> places) {
  // A constant is added last, where it goes into the instruction.
  int64_t constant = 0;
  for (auto [place, dim, origin] : llvm::zip(places, dims, origins))
    if (dim >= 0 && !origin)
      if (auto stride = getConstantIntValue(
              view.getStrides()[*view.getDigitsOf(dim).rbegin()]))
        constant += std::exchange(place.rest, 0) * *stride;
  Value own = b.createOrFold<arith::AddIOp>(getPart(0, places[0]).offset,
                                            getPart(1, places[1]).offset);
  return b.createOrFold<arith::AddIOp>(
      b.createOrFold<arith::AddIOp>(own, shared.offset), b.getIndex(constant));
}

Value Unfolding::exists(std::array<Place, 2> places) {
  Value holds;
  Part row = getPart(0, places[0]), col = getPart(1, places[1]);
  for (auto [index, limit] : llvm::enumerate(view.getLimits())) {
    Value sum = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::AddIOp>(row.guards[index], col.guards[index]),
        shared.guards[index]);
    holds = b.both(holds, b.createOrFold<arith::CmpIOp>(
                              arith::CmpIPredicate::ult, sum, narrow(limit)));
  }
  return holds;
}
