//===- Views.cpp - Linalg operands, seen through other loops --------------===//

#include "Linalg/Views.h"

#include "Tile/IR/TileOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::formatv;

void heddle::assertSizesAgree(ImplicitLocOpBuilder &b, LinalgOp op,
                              ArrayRef<OpFoldResult> extents) {
  for (OpOperand &operand : op->getOpOperands()) {
    for (auto [dim, index] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        continue;
      OpFoldResult size =
          linalg::createFoldedDimOp(b, b.getLoc(), operand.get(), dim);
      OpFoldResult extent = extents[loop.getPosition()];
      if (ValueBoundsConstraintSet::areEqual(size, extent).value_or(false))
        continue;
      Value agree = arith::CmpIOp::create(
          b, arith::CmpIPredicate::eq,
          getValueOrCreateConstantIndexOp(b, b.getLoc(), extent),
          getValueOrCreateConstantIndexOp(b, b.getLoc(), size));
      cf::AssertOp::create(b, agree,
                           formatv("dimension {0} of operand {1} of {2} "
                                   "disagrees with the other operands",
                                   dim, operand.getOperandNumber(),
                                   op->getName())
                               .str());
    }
  }
}

Value heddle::toIndex(ImplicitLocOpBuilder &b, OpFoldResult number) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), number);
}

OpFoldResult heddle::multiply(ImplicitLocOpBuilder &b, OpFoldResult x,
                              OpFoldResult y) {
  return getAsOpFoldResult(
      b.createOrFold<arith::MulIOp>(toIndex(b, x), toIndex(b, y)));
}

OpFoldResult heddle::getExtent(ImplicitLocOpBuilder &b, const NewLoop &loop) {
  OpFoldResult extent = b.getIndexAttr(1);
  for (const Digit &digit : loop)
    extent = multiply(b, digit.extent, extent);
  return extent;
}

namespace {
/// A digit, as what it adds to each index of a buffer.
struct Move {
  OpFoldResult extent;
  SmallVector<int64_t> steps;

  bool isStill() const {
    return llvm::all_of(steps, [](int64_t step) { return step == 0; });
  }
  /// The one dimension that it steps along by one; -1 if there is none.
  int64_t getPlainDim() const {
    return llvm::count(steps, 0) + 1 == std::ssize(steps) &&
                   llvm::is_contained(steps, 1)
               ? llvm::find(steps, 1) - steps.begin()
               : -1;
  }
};
} // namespace

/// For each index of the buffer, the factor of `loop`, or with -1 the constant.
static SmallVector<int64_t> getFactors(AffineMap map, int64_t loop) {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr index) {
    return (*tile::getLinearFactors(
        index, map.getNumDims()))[loop < 0 ? map.getNumDims() : loop];
  });
}

/// Whether `outer` goes on in memory where `inner` ends.
static bool continues(const IndexedBuffer &operand, const Move &outer,
                      const Move &inner) {
  if (outer.isStill() && inner.isStill())
    return true;
  if (llvm::any_of(operand.guarded, [&](unsigned dim) {
        return outer.steps[dim] || inner.steps[dim];
      }))
    return false;
  auto type = cast<MemRefType>(operand.buffer.getType());
  auto getStride = [&, strides =
                           type.getStridesAndOffset().first](const Move &move) {
    SaturatedInteger sum = SaturatedInteger::wrap(0);
    for (auto [step, stride] : llvm::zip(move.steps, strides))
      sum = step ? sum + SaturatedInteger::wrap(step) *
                             SaturatedInteger::wrap(stride)
                 : sum;
    return sum;
  };
  SaturatedInteger end =
      getStride(inner) *
      SaturatedInteger::wrap(
          getConstantIntValue(inner.extent).value_or(ShapedType::kDynamic));
  if (!end.saturated && !getStride(outer).saturated)
    return end.v == getStride(outer).v;
  // A loop that alone indexes a dimension is as long as that is.
  int64_t dim = outer.getPlainDim();
  return type.getLayout().isIdentity() && dim >= 0 &&
         inner.getPlainDim() == dim + 1 &&
         isa<AffineDimExpr>(operand.map.getResult(dim + 1));
}

/// Digits of extent 1 are left out, unless there are no others.
static SmallVector<Move> getMoves(const IndexedBuffer &operand,
                                  const NewLoop &loop) {
  SmallVector<Move> moves;
  for (const Digit &digit : loop) {
    if (isOneInteger(digit.extent) &&
        (&digit != &loop.back() || !moves.empty()))
      continue;
    moves.push_back({digit.extent, getFactors(operand.map, digit.loop)});
    for (int64_t &step : moves.back().steps)
      step *= digit.scale;
  }
  return moves;
}

bool heddle::isStridedAlong(const IndexedBuffer &operand, const NewLoop &loop) {
  SmallVector<Move> moves = getMoves(operand, loop);
  return llvm::all_of(
      llvm::zip(moves, llvm::drop_begin(moves)), [&](auto pair) {
        return continues(operand, std::get<0>(pair), std::get<1>(pair));
      });
}

/// A dense buffer's are products of its sizes, which shows their factors.
static SmallVector<OpFoldResult> getStrides(ImplicitLocOpBuilder &b,
                                            Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.getLayout().isIdentity())
    return memref::ExtractStridedMetadataOp::create(b, buffer)
        .getConstifiedMixedStrides();
  SmallVector<OpFoldResult> strides(type.getRank(), b.getIndexAttr(1));
  for (int64_t dim = type.getRank() - 1; dim > 0; --dim)
    strides[dim - 1] = multiply(
        b, linalg::createFoldedDimOp(b, b.getLoc(), buffer, dim), strides[dim]);
  return strides;
}

Value heddle::createStridedView(ImplicitLocOpBuilder &b, Value buffer,
                                Value shift, ArrayRef<OpFoldResult> sizes,
                                ArrayRef<OpFoldResult> strides) {
  OpFoldResult offset = getAsOpFoldResult(shift);
  if (!cast<MemRefType>(buffer.getType()).getLayout().isIdentity())
    offset = getAsOpFoldResult(b.createOrFold<arith::AddIOp>(
        toIndex(b, memref::ExtractStridedMetadataOp::create(b, buffer)
                       .getConstifiedMixedOffset()),
        shift));
  return memref::ReinterpretCastOp::create(b, buffer, offset, sizes, strides);
}

/// The map to the buffer as it is, if each of its indices is one whole loop.
static AffineMap findDirectMap(const IndexedBuffer &operand,
                               ArrayRef<NewLoop> loops) {
  SmallVector<AffineExpr> indices;
  for (AffineExpr index : operand.map.getResults()) {
    auto isIt = [&](const Digit &digit) {
      return index == getAffineDimExpr(digit.loop, index.getContext());
    };
    const NewLoop *loop = llvm::find_if(loops, [&](const NewLoop &digits) {
      return digits.size() == 1 && isIt(digits.front());
    });
    if (loop == loops.end() || loop->front().scale != 1)
      return {};
    indices.push_back(
        getAffineDimExpr(loop - loops.begin(), index.getContext()));
  }
  AffineMap map =
      AffineMap::get(loops.size(), 0, indices, operand.map.getContext());
  return map.isProjectedPermutation() && operand.guarded.empty() ? map
                                                                 : AffineMap();
}

/// A kernel indexes a tile.unfold in 32 bits, unless a static size says not to.
static void assertShort(ImplicitLocOpBuilder &b, ArrayRef<OpFoldResult> sizes) {
  for (OpFoldResult size : sizes)
    if (!getConstantIntValue(size))
      cf::AssertOp::create(
          b,
          arith::CmpIOp::create(b, arith::CmpIPredicate::sle, toIndex(b, size),
                                arith::ConstantIndexOp::create(b, INT32_MAX)),
          "a dynamic size that is gathered, split or merged must be below "
          "2^31");
}

std::pair<Value, AffineMap> heddle::createView(ImplicitLocOpBuilder &b,
                                               const IndexedBuffer &operand,
                                               ArrayRef<NewLoop> loops,
                                               bool adds) {
  if (AffineMap map = findDirectMap(operand, loops); map && !adds)
    return {operand.buffer, map};

  SmallVector<OpFoldResult> bufferStrides = getStrides(b, operand.buffer);
  auto getDistance = [&](ArrayRef<int64_t> steps) {
    Value sum = arith::ConstantIndexOp::create(b, 0);
    for (auto [step, stride] : llvm::zip(steps, bufferStrides))
      sum = b.createOrFold<arith::AddIOp>(
          toIndex(b, multiply(b, stride, b.getIndexAttr(step))), sum);
    return sum;
  };
  SmallVector<int64_t> start = getFactors(operand.map, -1);
  auto guards = llvm::map_to_vector(operand.guarded, [&](unsigned dim) {
    return b.getAffineConstantExpr(start[dim]);
  });

  SmallVector<AffineExpr> indices;
  SmallVector<OpFoldResult> sizes, extents;
  SmallVector<Value> strides;
  SmallVector<int64_t> digits;
  for (auto [index, loop] : llvm::enumerate(loops)) {
    SmallVector<Move> moves = getMoves(operand, loop);
    if (!adds && llvm::all_of(moves, std::mem_fn(&Move::isStill)))
      continue;
    indices.push_back(b.getAffineDimExpr(index));
    sizes.push_back(getExtent(b, loop));
    digits.push_back(0);
    OpFoldResult extent = b.getIndexAttr(1);
    for (const Move &move : moves) {
      extent = multiply(b, move.extent, extent);
      if (&move != &moves.back() && continues(operand, move, *(&move + 1)))
        continue;
      for (auto [guard, dim] : llvm::zip(guards, operand.guarded))
        guard = guard + b.getAffineDimExpr(extents.size()) * move.steps[dim];
      extents.push_back(std::exchange(extent, b.getIndexAttr(1)));
      strides.push_back(getDistance(move.steps));
      ++digits.back();
    }
  }
  AffineMap map = AffineMap::get(loops.size(), 0, indices, b.getContext());
  if (!adds && guards.empty() && extents.size() == sizes.size())
    return {createStridedView(b, operand.buffer, getDistance(start), sizes,
                              getAsOpFoldResult(strides)),
            map};

  auto limits = llvm::map_to_vector(operand.guarded, [&](unsigned dim) {
    return b.createOrFold<memref::DimOp>(operand.buffer, dim);
  });
  assertShort(b, sizes);
  assertShort(b, getAsOpFoldResult(limits));
  auto type = cast<MemRefType>(operand.buffer.getType());
  return {tile::UnfoldOp::create(
              b,
              MemRefType::get(decomposeMixedValues(sizes).first,
                              type.getElementType(), AffineMap(),
                              type.getMemorySpace()),
              operand.buffer, getDistance(start),
              getValueOrCreateConstantIndexOp(b, b.getLoc(), extents), strides,
              limits, digits,
              guards.empty() ? AffineMapAttr()
                             : AffineMapAttr::get(AffineMap::get(
                                   extents.size(), 0, guards, b.getContext())),
              adds, /*table=*/Value(), DenseI64ArrayAttr(), IntegerAttr()),
          map};
}

/// The index along the old `loop`, in the body of an op on `loops`.
static Value getOldIndex(ImplicitLocOpBuilder &b, unsigned loop,
                         ArrayRef<NewLoop> loops) {
  Value sum = arith::ConstantIndexOp::create(b, 0);
  for (auto [number, digits] : llvm::enumerate(loops)) {
    OpFoldResult weight = b.getIndexAttr(1);
    for (const Digit &digit : llvm::reverse(digits)) {
      if (digit.loop == loop) {
        Value part = b.createOrFold<arith::DivUIOp>(
            linalg::IndexOp::create(b, number), toIndex(b, weight));
        if (&digit != &digits.front())
          part = b.createOrFold<arith::RemUIOp>(part, toIndex(b, digit.extent));
        sum = b.createOrFold<arith::AddIOp>(
            toIndex(b, multiply(b, part, b.getIndexAttr(digit.scale))), sum);
      }
      weight = multiply(b, digit.extent, weight);
    }
  }
  return sum;
}

linalg::GenericOp
heddle::rebuildOnLoops(ImplicitLocOpBuilder &b, LinalgOp op,
                       ArrayRef<unsigned> oldLoops, ArrayRef<NewLoop> loops,
                       unsigned reductions,
                       ArrayRef<std::pair<Value, AffineMap>> operands) {
  SmallVector<utils::IteratorType> kinds(loops.size() - reductions,
                                         utils::IteratorType::parallel);
  kinds.append(reductions, utils::IteratorType::reduction);
  auto values = llvm::to_vector(llvm::make_first_range(operands));
  return linalg::GenericOp::create(
      b, op.getLoc(), ArrayRef(values).drop_back(op.getNumDpsInits()),
      ArrayRef(values).take_back(op.getNumDpsInits()),
      llvm::to_vector(llvm::make_second_range(operands)), kinds,
      [&](OpBuilder &builder, Location loc, ValueRange arguments) {
        ImplicitLocOpBuilder inner(loc, builder);
        IRMapping mapping;
        mapping.map(op.getBlock()->getArguments(), arguments);
        for (Operation &old : *op.getBlock()) {
          if (auto index = dyn_cast<linalg::IndexOp>(old))
            mapping.map(index.getResult(),
                        getOldIndex(inner, oldLoops[index.getDim()], loops));
          else
            inner.clone(old, mapping);
        }
      });
}

LinalgOp heddle::createGeneric(
    ImplicitLocOpBuilder &b, ArrayRef<std::pair<Value, AffineMap>> operands,
    size_t outputs, unsigned reductions,
    function_ref<SmallVector<Value>(OpBuilder &, ValueRange)> body) {
  auto values = llvm::to_vector(llvm::make_first_range(operands));
  SmallVector kinds(operands.back().second.getNumDims() - reductions,
                    utils::IteratorType::parallel);
  kinds.append(reductions, utils::IteratorType::reduction);
  return linalg::GenericOp::create(
      b, ArrayRef(values).drop_back(outputs),
      ArrayRef(values).take_back(outputs),
      llvm::to_vector(llvm::make_second_range(operands)), kinds,
      [&](OpBuilder &inner, Location loc, ValueRange arguments) {
        linalg::YieldOp::create(inner, loc, body(inner, arguments));
      });
}
