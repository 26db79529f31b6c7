//===- Combine.cpp - A reduction's combiner on tiles ----------------------===//
//
// Threads combine a tile's elements in no particular order. A combiner with no
// identity, such as an argmax's, gets each term's position too. That marks the
// padding, and lets the earlier of two go first, so that ties fall as in a
// loop. A partial total has the position of the later one, unless that changed
// nothing.
//
//===----------------------------------------------------------------------===//

#include "Linalg/ToTiles/Combine.h"

#include "Linalg/ToTiles/VectorizeBody.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace heddle;
using Tiles = TileCombiner::Tiles;
using arith::CmpIPredicate;

Tiles heddle::createReduce(
    ImplicitLocOpBuilder &b, ValueRange sources, unsigned axis, int64_t run,
    function_ref<Tiles(ImplicitLocOpBuilder &, ValueRange, ValueRange)> body) {
  Coord shape = tile::getShape(sources.front());
  shape[axis] /= run;
  auto types = llvm::map_to_vector(sources, [&](Value source) -> Type {
    return VectorType::get({shape.row, shape.col},
                           getElementTypeOrSelf(source));
  });
  auto reduce = tile::ReduceOp::create(b, types, sources, axis);
  tile::buildCombiner(reduce, body);
  return reduce.getResults();
}

static Tiles select(ImplicitLocOpBuilder &b, Value condition, ValueRange ifTrue,
                    ValueRange ifFalse) {
  Tiles chosen;
  for (auto [x, y] : llvm::zip(ifTrue, ifFalse))
    chosen.push_back(b.createOrFold<arith::SelectOp>(condition, x, y));
  return chosen;
}

/// `number`, as an i32 or a tile of those that is shaped as `like` is.
static Value getPosition(ImplicitLocOpBuilder &b, int32_t number, Value like) {
  Value scalar = arith::ConstantIntOp::create(b, number, 32);
  return isa<VectorType>(like.getType())
             ? asTile(b, scalar, tile::getShape(like))
             : scalar;
}

static Value isAt(ImplicitLocOpBuilder &b, Value position, int32_t number) {
  return arith::CmpIOp::create(b, CmpIPredicate::eq, position,
                               getPosition(b, number, position));
}

/// `tiles`, and then each element's position, or `absent` if it does not exist.
static Tiles addPositions(const TileCombiner &along, ValueRange tiles,
                          int32_t absent) {
  ImplicitLocOpBuilder &b = along.b;
  Coord shape = tile::getShape(tiles.front());
  auto type = VectorType::get({shape.row, shape.col}, b.getIndexType());
  Value position = arith::IndexCastOp::create(
      b, type.clone(b.getI32Type()),
      tile::CoordinateOp::create(b, type, along.axis));
  if (Value exists = isWithin(b, shape, along.axis, along.bound))
    position = arith::SelectOp::create(b, exists, position,
                                       getPosition(b, absent, position));
  Tiles all(tiles);
  all.push_back(position);
  return all;
}

static Value isNan(ImplicitLocOpBuilder &b, Value x) {
  return arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, x, x);
}

/// Zeros of either sign are the same, since a comparison cannot tell them
/// apart.
static Value areSame(ImplicitLocOpBuilder &b, ValueRange xs, ValueRange ys) {
  Value all;
  for (auto [x, y] : llvm::zip(xs, ys)) {
    Value same;
    if (isa<FloatType>(x.getType())) {
      Value first = isNan(b, x), second = isNan(b, y),
            both = arith::AndIOp::create(b, first, second);
      same = arith::OrIOp::create(
          b, both, arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, x, y));
    } else {
      same = arith::CmpIOp::create(b, CmpIPredicate::eq, x, y);
    }
    all = all ? arith::AndIOp::create(b, all, same) : same;
  }
  return all;
}

/// Reduces `tiles`, the last of which has positions, to the elements whose
/// position is `predicate` all others.
static Tiles pick(const TileCombiner &along, ValueRange tiles,
                  CmpIPredicate predicate) {
  return createReduce(
      along.b, tiles, along.axis, tile::getShape(tiles.front())[along.axis],
      [&](ImplicitLocOpBuilder &in, ValueRange x, ValueRange y) {
        return select(
            in, arith::CmpIOp::create(in, predicate, x.back(), y.back()), x, y);
      });
}

Tiles TileCombiner::reduceRuns(ValueRange terms, int64_t run) const {
  Coord shape = tile::getShape(terms.front());
  Tiles masked(terms);
  if (Value exists = bound ? isWithin(b, shape, axis, bound) : Value())
    for (auto [term, identity] : llvm::zip(masked, combiner.identities))
      term = arith::SelectOp::create(
          b, exists, term,
          asTile(b, arith::ConstantOp::create(b, identity), shape));
  if (run == 1)
    return masked;
  return createReduce(b, masked, axis, run,
                      [&](ImplicitLocOpBuilder &in, ValueRange x,
                          ValueRange y) { return combiner.apply(in, x, y); });
}

Tiles TileCombiner::reduce(ValueRange totals, ValueRange terms) const {
  constexpr int32_t kAbsent = INT32_MAX;
  int64_t length = tile::getShape(terms.front())[axis];
  if (!combiner.identities.empty())
    return combiner.apply(b, totals, reduceRuns(terms, length));

  Tiles sources = addPositions(*this, terms, kAbsent);
  Value positions = sources.back(), absent = getPosition(b, kAbsent, positions);
  Tiles firstNan;
  if (combiner.nanRule == Combiner::NanRule::Skipped) {
    sources.back() = arith::SelectOp::create(b, isNan(b, terms[combiner.key]),
                                             absent, positions);
  } else if (combiner.nanRule == Combiner::NanRule::Final) {
    // The terms before the first NaN count, and then that NaN.
    sources.back() = arith::SelectOp::create(b, isNan(b, terms[combiner.key]),
                                             positions, absent);
    firstNan = pick(*this, sources, CmpIPredicate::slt);
    Value isBefore = arith::CmpIOp::create(
        b, CmpIPredicate::slt, positions,
        vector::BroadcastOp::create(b, positions.getType(), firstNan.back()));
    sources.back() = arith::SelectOp::create(b, isBefore, positions, absent);
  }
  Tiles reduced = createReduce(
      b, sources, axis, length,
      [&](ImplicitLocOpBuilder &in, ValueRange x, ValueRange y) {
        Value isInOrder =
            arith::CmpIOp::create(in, CmpIPredicate::sle, x.back(), y.back());
        Tiles earlier = select(in, isInOrder, x, y),
              later = select(in, isInOrder, y, x);
        Value first = earlier.pop_back_val(), second = later.pop_back_val();
        Tiles both = combiner.apply(in, earlier, later);
        both = select(in, isAt(in, second, kAbsent), earlier, both);
        both.push_back(arith::SelectOp::create(in, areSame(in, both, earlier),
                                               first, second));
        return both;
      });
  Tiles result(totals);
  for (Tiles &found : std::array{std::ref(reduced), std::ref(firstNan)}) {
    if (found.empty())
      continue;
    Value isEmpty = isAt(b, found.pop_back_val(), kAbsent);
    result = select(b, isEmpty, result, combiner.apply(b, result, found));
  }
  return result;
}

Tiles TileCombiner::scan(ValueRange totals, ValueRange terms) const {
  auto scan = tile::ScanOp::create(b, terms.getTypes(), terms, axis);
  tile::buildCombiner(scan,
                      [&](ImplicitLocOpBuilder &in, ValueRange x,
                          ValueRange y) { return combiner.apply(in, x, y); });
  Tiles starts;
  for (auto [total, term] : llvm::zip(totals, terms))
    starts.push_back(
        b.createOrFold<vector::BroadcastOp>(term.getType(), total));
  return combiner.apply(b, starts, scan.getResults());
}

Tiles TileCombiner::takeLast(ValueRange totals, ValueRange scanned) const {
  constexpr int32_t kAbsent = -1;
  Tiles last =
      pick(*this, addPositions(*this, scanned, kAbsent), CmpIPredicate::sgt);
  Value isEmpty = isAt(b, last.pop_back_val(), kAbsent);
  return select(b, isEmpty, totals, last);
}
