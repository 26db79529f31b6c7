//===- AttentionToTiles.cpp - From attention to one tile kernel -----------===//
//
// A block takes some queries through all the keys, a tile at a time. Each row
// keeps its largest score so far, and its sums relative to that: when a larger
// one comes, they are scaled down. So no score is kept past its own iteration.
//
//===----------------------------------------------------------------------===//

#include "Linalg/MatchAttention.h"

#include "Analysis/Aliasing.h"
#include "Linalg/NewKernel.h"
#include "Linalg/OnlineSoftmax.h"
#include "Linalg/Steps.h"
#include "Linalg/VectorizeBody.h"
#include "Linalg/Views.h"
#include "Support/ModuleTarget.h"
#include "Tile/Analysis/LayoutAssignment.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include "Support/Refusal.h"
#include "Support/Softmax.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace heddle;
using Member = Attention::Member;

/// Heads are padded to this, which every matrix instruction divides.
static constexpr int64_t kHeadUnit = 32;

namespace {
/// The shared loops that a tile's rows and columns walk.
using Sides = std::array<int, 2>;

/// What the loop carries for each query.
struct RunningSums {
  Value rowMax, weights, values;
};

class AttentionBuilder {
public:
  AttentionBuilder(const Attention &attention, Coord tile,
                   AttentionWeights form)
      : attention(attention), form(form),
        b(attention.softmax->getLoc(), attention.getOps().back()),
        origins(attention.width + 1), bounds(origins) {
    steps = {{attention.queries, tile.row},
             {attention.keys, tile.col},
             {attention.depth, llvm::alignTo(attention.depthSize, kHeadUnit)},
             {attention.width, llvm::alignTo(attention.widthSize, kHeadUnit)}};
  }

  Operation *run(RewriterBase &rewriter, int64_t warps);

private:
  Coord getShape(Sides sides) const {
    return {steps.at(sides[0]), steps.at(sides[1])};
  }
  Value getIndex(int64_t number) {
    return arith::ConstantIndexOp::create(b, number);
  }
  Value getSplat(Coord shape, Type type, double number) {
    return asTile(b, arith::ConstantOp::create(b, b.getFloatAttr(type, number)),
                  shape);
  }
  Value getBound(int loop) { return loop < 0 ? getIndex(1) : bounds[loop]; }

  void measureLoops();
  void enterTile(int loop, Value origin);
  Value placeBlock(Value block);
  std::pair<SmallVector<Value>, std::array<int64_t, 2>>
  locate(const Member &member, OpOperand &operand, Sides sides);
  Value read(const Member &member, OpOperand &operand, Sides sides);
  Value getCoordinate(int loop, Sides sides);
  Value buildFactor(const Attention::Stage &stage, unsigned side, Sides sides);
  void runStage(const Attention::Stage &stage, Sides sides,
                function_ref<Value(Value)> addProduct);
  Value convert(Value tile, Type type);
  int getHeadroom();
  Value findMaskedKeys();
  Value unlessEarly(Value condition, bool early);
  SmallVector<Value, 2> cutWeights(Value weights, Type narrow);
  RunningSums addKeys(Value queries, RunningSums sums);
  void finish(RunningSums sums);

  const Attention &attention;
  AttentionWeights form;
  /// What the sums of the values have been multiplied by.
  double valueScale = 1;
  ImplicitLocOpBuilder b;
  std::map<int, int64_t> steps;
  /// For each shared loop: its length, and where the tile starts and how much
  /// of it exists.
  SmallVector<Value> extents, origins, bounds;
  /// The tiles of the buffers that have been written.
  DenseMap<Value, Value> held;
  Type sumType;
  /// Whether no score of this tile of keys is masked; null if none ever is.
  Value isEarly;
};
} // namespace

void AttentionBuilder::measureLoops() {
  extents.resize(origins.size());
  for (const Attention::Stage *stage : {&attention.scores, &attention.values}) {
    linalg::LinalgOp product = stage->product.op;
    for (auto [loop, range] : llvm::zip(
             stage->product.loops, product.createLoopRanges(b, b.getLoc())))
      if (!extents[loop])
        extents[loop] =
            getValueOrCreateConstantIndexOp(b, b.getLoc(), range.size);
    for (const Member &member : stage->members)
      assertSizesAgree(b, member.op,
                       llvm::map_to_vector(member.loops, [&](int loop) {
                         return getAsOpFoldResult(extents[loop]);
                       }));
  }
}

void AttentionBuilder::enterTile(int loop, Value origin) {
  int64_t step = steps.contains(loop) ? steps.at(loop) : 1;
  origins[loop] = origin;
  bounds[loop] = getIndex(step);
  if (getConstantIntValue(extents[loop]).value_or(1) % step)
    bounds[loop] = b.createOrFold<arith::MinSIOp>(
        b.createOrFold<arith::SubIOp>(extents[loop], origin), bounds[loop]);
}

/// Returns the number of blocks, or places `block` among them. Those of one
/// head come together, and the last queries first: under a mask they take
/// longest.
Value AttentionBuilder::placeBlock(Value block) {
  Value total = getIndex(1);
  auto loops = llvm::filter_to_vector(
      llvm::reverse(llvm::seq(attention.depth)), [&](int loop) {
        return loop != attention.keys && loop != attention.queries;
      });
  if (attention.queries >= 0)
    loops.insert(loops.begin(), attention.queries);
  for (int loop : loops) {
    Value step = getIndex(loop == attention.queries ? steps.at(loop) : 1);
    Value count = b.createOrFold<arith::CeilDivUIOp>(extents[loop], step);
    total = b.createOrFold<arith::MulIOp>(total, count);
    if (!block)
      continue;
    // A GPU divides 32-bit numbers several times faster than 64-bit ones.
    Value divisor = b.createOrFold<arith::IndexCastUIOp>(b.getI32Type(), count);
    Value index = b.createOrFold<arith::IndexCastUIOp>(
        b.getIndexType(), b.createOrFold<arith::RemUIOp>(block, divisor));
    block = b.createOrFold<arith::DivUIOp>(block, divisor);
    if (loop == attention.queries && attention.mask)
      index = b.createOrFold<arith::SubIOp>(
          b.createOrFold<arith::SubIOp>(count, getIndex(1)), index);
    enterTile(loop, b.createOrFold<arith::MulIOp>(index, step));
  }
  return total;
}

/// The indices of an operand's tile, and the dimensions that its sides walk.
std::pair<SmallVector<Value>, std::array<int64_t, 2>>
AttentionBuilder::locate(const Member &member, OpOperand &operand,
                         Sides sides) {
  SmallVector<Value> indices;
  std::array<int64_t, 2> dims = {-1, -1};
  for (AffineExpr index : linalg::LinalgOp(member.op)
                              .getMatchingIndexingMap(&operand)
                              .getResults()) {
    auto own = dyn_cast<AffineDimExpr>(index);
    int loop = own ? member.loops[own.getPosition()] : 0;
    if (own && llvm::is_contained(sides, loop))
      dims[loop == sides[1]] = std::ssize(indices);
    indices.push_back(own ? origins[loop] : getIndex(0));
  }
  return {indices, dims};
}

Value AttentionBuilder::read(const Member &member, OpOperand &operand,
                             Sides sides) {
  Value buffer = operand.get();
  if (!isa<MemRefType>(buffer.getType()) || held.contains(buffer))
    return held.lookup_or(buffer, buffer);
  auto [indices, dims] = locate(member, operand, sides);
  Coord shape = getShape(sides);
  return tile::LoadOp::create(
      b, member.op->getLoc(),
      VectorType::get({shape.row, shape.col}, getElementTypeOrSelf(buffer)),
      buffer, indices, getBound(sides[0]), getBound(sides[1]), Value(),
      ValueRange(), dims, 1, 1);
}

Value AttentionBuilder::getCoordinate(int loop, Sides sides) {
  if (!llvm::is_contained(sides, loop))
    return origins[loop];
  Coord shape = getShape(sides);
  return arith::AddIOp::create(
      b,
      tile::CoordinateOp::create(
          b, VectorType::get({shape.row, shape.col}, b.getIndexType()),
          loop == sides[1]),
      asTile(b, origins[loop], shape));
}

Value AttentionBuilder::buildFactor(const Attention::Stage &stage,
                                    unsigned side, Sides sides) {
  const Factor &factor = stage.factors[side];
  linalg::LinalgOp op = stage.product.op;
  IRMapping mapping;
  for (unsigned input : factor.inputs)
    mapping.map(op.getBlock()->getArgument(input),
                read(stage.product, op->getOpOperand(input), sides));
  vectorizeOps(b, factor.ops, getShape(sides), mapping, [&](unsigned loop) {
    return getCoordinate(stage.product.loops[loop], sides);
  });
  Value tile = mapping.lookup(factor.value);
  return factor.isCast()
             ? tile
             : maskFactor(b, tile, 1 - side, getBound(sides[1 - side]));
}

void AttentionBuilder::runStage(const Attention::Stage &stage, Sides sides,
                                function_ref<Value(Value)> addProduct) {
  for (const Member &member : stage.members) {
    linalg::LinalgOp op = member.op;
    if (op == stage.product.op) {
      Value sum = addProduct(read(member, *op.getDpsInitOperand(0), sides));
      held[op.getDpsInits().front()] = sum;
      continue;
    }
    IRMapping mapping;
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
      if (op.payloadUsesValueFromOperand(operand))
        mapping.map(op.getMatchingBlockArgument(operand),
                    read(member, *operand, sides));
    SmallVector<Value> tiles =
        vectorizeBody(b, op, getShape(sides), mapping, [&](unsigned loop) {
          return getCoordinate(member.loops[loop], sides);
        });
    if (attention.mask && op->isAncestor(attention.mask->select)) {
      Operation *mask =
          mapping.lookup(attention.mask->select->getResult(0)).getDefiningOp();
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPoint(mask);
      mask->setOperand(
          0, unlessEarly(mask->getOperand(0), !attention.mask->hidesIfTrue));
    }
    for (auto [buffer, tile] : llvm::zip(op.getDpsInits(), tiles))
      held[buffer] = tile;
  }
}

Value AttentionBuilder::convert(Value tile, Type type) {
  auto wanted = cast<VectorType>(tile.getType()).clone(type);
  if (tile.getType() == wanted)
    return tile;
  if (getElementTypeOrSelf(tile).getIntOrFloatBitWidth() <
      type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, wanted, tile);
  return arith::TruncFOp::create(b, wanted, tile);
}

/// The weights add up to 1 only at the end. Until then they must be small
/// enough that the sum of values that fill their type's range cannot overflow.
int AttentionBuilder::getHeadroom() {
  auto isShort = [](Type type) {
    return type.isF16() || type.getIntOrFloatBitWidth() <= 8;
  };
  const Attention::Stage &stage = attention.values;
  if (isShort(NarrowOperand(stage.factors[1].value, /*takesConversion=*/true)
                  .getType()) ||
      isShort(NarrowOperand(stage.factors[0].value).getType()) ||
      isShort(getElementTypeOrSelf(attention.softmax->getOperand(1))))
    return 0;
  return 1 + static_cast<int>(llvm::Log2_64_Ceil(std::max<int64_t>(
                 getConstantIntValue(extents[attention.keys]).value_or(1 << 24),
                 1)));
}

/// The least origin of a tile of keys that may need a mask; null for none.
Value AttentionBuilder::findMaskedKeys() {
  int64_t step = steps.at(attention.keys);
  Value first;
  if (getConstantIntValue(extents[attention.keys]).value_or(1) % step)
    first = extents[attention.keys];
  if (attention.mask) {
    Value hidden = b.createOrFold<arith::AddIOp>(
        origins[attention.queries], getIndex(attention.mask->distance));
    first = first ? b.createOrFold<arith::MinSIOp>(first, hidden) : hidden;
  }
  return first ? b.createOrFold<arith::SubIOp>(first, getIndex(step - 1))
               : first;
}

/// Says that `condition` is `early` throughout an early tile, for peel_masks.
Value AttentionBuilder::unlessEarly(Value condition, bool early) {
  return arith::SelectOp::create(
      b, isEarly,
      asTile(b, arith::ConstantIntOp::create(b, early, 1),
             tile::getShape(condition)),
      condition);
}

/// The tiles that add up to `weights`, given the type of the values.
SmallVector<Value, 2> AttentionBuilder::cutWeights(Value weights, Type narrow) {
  auto round = [&](Value tile) {
    return convert(convert(tile, narrow), sumType);
  };
  if (form == AttentionWeights::Narrow) {
    if (auto function = attention.softmax->getParentOfType<func::FuncOp>();
        function && narrow != sumType)
      function->setAttr(kNarrowWeightsAttr, TypeAttr::get(narrow));
    return {round(NarrowOperand(weights).value)};
  }
  if (form == AttentionWeights::Wide || getByteWidth(narrow) != 2 ||
      !NarrowOperand(weights).getType().isF32() || !sumType.isF32())
    return {weights};
  // Weights are below 2. At the top of f16's range, the small ones survive.
  if (narrow.isF16()) {
    valueScale = 1 << 14;
    weights = arith::MulFOp::create(
        b, weights, getSplat(tile::getShape(weights), sumType, valueScale));
  }
  Value high = round(weights);
  return {high, round(arith::SubFOp::create(b, weights, high))};
}

RunningSums AttentionBuilder::addKeys(Value queries, RunningSums sums) {
  Sides sides = {attention.queries, attention.keys};
  Coord shape = getShape(sides);
  linalg::SoftmaxOp softmax = attention.softmax;
  runStage(attention.scores, sides, [&](Value start) {
    return multiplyTiles(
        b, attention.scores.product.op->getLoc(), queries,
        buildFactor(attention.scores, 1, {attention.depth, attention.keys}),
        start);
  });
  Value scores = convert(held.at(softmax.getInput()), sumType);
  if (Value exists = isWithin(b, shape, 1, bounds[attention.keys]))
    scores = arith::SelectOp::create(b, unlessEarly(exists, true), scores,
                                     getSplat(shape, sumType, -INFINITY));

  auto [rowMax, weights, rescale] =
      advanceSoftmax(b, scores, sums.rowMax, getHeadroom());
  Value total =
      math::FmaOp::create(b, sums.weights, rescale,
                          tile::ReduceOp::create(b, rowMax.getType(), weights));

  for (Value buffer : {Value(softmax.getOutput()), attention.getWeights()})
    held[buffer] = weights = convert(weights, getElementTypeOrSelf(buffer));
  Value lhs = convert(buildFactor(attention.values, 0, sides), sumType);
  Value rhs = convert(
      buildFactor(attention.values, 1, {attention.keys, attention.width}),
      sumType);
  SmallVector<Value, 2> parts = cutWeights(lhs, NarrowOperand(rhs).getType());
  Value values = arith::MulFOp::create(
      b, sums.values,
      vector::BroadcastOp::create(b, sums.values.getType(), rescale));
  for (Value part : parts)
    values = multiplyTiles(b, attention.values.product.op->getLoc(), part, rhs,
                           values);
  return {rowMax, total, values};
}

void AttentionBuilder::finish(RunningSums sums) {
  Sides sides = {attention.queries, attention.width};
  Coord column{steps.at(attention.queries), 1};
  // With no keys at all, the sums are 0 and stay so.
  Value one = getSplat(column, sumType, 1);
  Value hasKeys = b.createOrFold<arith::CmpIOp>(
      arith::CmpIPredicate::sgt, extents[attention.keys], getIndex(0));
  if (attention.softmax->hasAttr(kZeroRowsAttr))
    sums.weights = arith::MaximumFOp::create(
        b, sums.weights,
        getSplat(column, sumType,
                 std::ldexp(kLeastPeakWeight, -getHeadroom())));
  Value scale = arith::DivFOp::create(
      b, valueScale == 1 ? one : getSplat(column, sumType, 1 / valueScale),
      b.createOrFold<arith::SelectOp>(hasKeys, sums.weights, one));
  Value mean = arith::MulFOp::create(
      b, sums.values,
      vector::BroadcastOp::create(b, sums.values.getType(), scale));
  held.clear();
  runStage(attention.values, sides, [&](Value start) -> Value {
    return arith::AddFOp::create(b, start,
                                 convert(mean, getElementTypeOrSelf(start)));
  });

  SmallVector<Operation *> ops = attention.getOps();
  for (const Member &member : attention.values.members) {
    for (OpOperand &output : linalg::LinalgOp(member.op).getDpsInitsMutable()) {
      Value buffer = output.get(), tile = std::exchange(held[buffer], {});
      if (!tile || isTemporary(buffer, ops))
        continue;
      auto [indices, dims] = locate(member, output, sides);
      tile::StoreOp::create(b, member.op->getLoc(), buffer, indices,
                            getBound(sides[0]), getBound(sides[1]), Value(),
                            ValueRange(), tile, dims, 1, 1);
    }
  }
}

Operation *AttentionBuilder::run(RewriterBase &rewriter, int64_t warps) {
  SmallVector<Operation *> ops = attention.getOps();
  measureLoops();
  tile::KernelOp kernel = createKernel(attention.softmax, warps).release();
  kernel.getGridMutable().assign(placeBlock(Value()));
  Value block =
      b.createBlock(&kernel.getRegion(), {}, b.getIndexType(), b.getLoc())
          ->getArgument(0);
  placeBlock(arith::IndexCastUIOp::create(b, b.getI32Type(), block));
  for (int loop : {attention.depth, attention.width})
    enterTile(loop, getIndex(0));

  sumType = b.getF32Type();
  for (Value buffer : {Value(linalg::SoftmaxOp(attention.softmax).getInput()),
                       attention.values.product.op->getOperands().back()})
    sumType = getElementTypeOrSelf(buffer).isF64() ? b.getF64Type() : sumType;
  Value queries =
      buildFactor(attention.scores, 0, {attention.queries, attention.depth});
  Coord shape = getShape({attention.queries, attention.width}),
        column{shape.row, 1};
  Value end = extents[attention.keys];
  if (attention.mask)
    end = b.createOrFold<arith::MinSIOp>(
        end, b.createOrFold<arith::AddIOp>(
                 origins[attention.queries],
                 getIndex(shape.row - 1 + attention.mask->distance)));
  double least = sumType.isF32() ? std::numeric_limits<float>::lowest()
                                 : std::numeric_limits<double>::lowest();
  Value maskedKeys = findMaskedKeys();
  auto loop = scf::ForOp::create(
      b, getIndex(0), end, getIndex(steps.at(attention.keys)),
      ValueRange{getSplat(column, sumType, least), getSplat(column, sumType, 0),
                 getSplat(shape, sumType, 0)},
      [](OpBuilder &, Location, Value, ValueRange) {});
  b.setInsertionPointToStart(loop.getBody());
  enterTile(attention.keys, loop.getInductionVar());
  if (maskedKeys)
    isEarly = arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                    loop.getInductionVar(), maskedKeys);
  RunningSums next =
      addKeys(queries, {loop.getRegionIterArg(0), loop.getRegionIterArg(1),
                        loop.getRegionIterArg(2)});
  scf::YieldOp::create(b, ValueRange{next.rowMax, next.weights, next.values});
  b.setInsertionPointAfter(loop);
  finish({loop.getResult(0), loop.getResult(1), loop.getResult(2)});

  rewriter.setInsertionPoint(ops.back());
  placeKernel(rewriter, kernel, ops);
  return kernel;
}

PlannedRewrite heddle::planAttentionKernel(linalg::SoftmaxOp softmax,
                                           Coord tile, int64_t warps,
                                           AttentionWeights weights) {
  llvm::Expected<const Chip &> chip = getTarget(softmax);
  if (!chip)
    return chip.takeError();
  if (llvm::Error error = checkWarps(softmax, warps, *chip))
    return error;
  if (!softmax->getParentOfType<FunctionOpInterface>())
    return refuse(softmax, "this attention is in no function");
  if (llvm::Error error = checkArgumentsApart(softmax))
    return error;
  llvm::Expected<Attention> attention = matchAttention(softmax);
  if (!attention)
    return attention.takeError();
  auto head = static_cast<int64_t>(llvm::alignTo(
      std::max(attention->depthSize, attention->widthSize), kHeadUnit));
  for (Coord shape : {tile, Coord{tile.row, head}, Coord{head, tile.col}})
    if (llvm::Error error = checkTileShape(softmax, shape))
      return error;
  return [=, attention = *attention](RewriterBase &rewriter) {
    return SmallVector<Operation *>{
        AttentionBuilder(attention, tile, weights).run(rewriter, warps)};
  };
}
