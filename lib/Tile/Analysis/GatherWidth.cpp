//===- GatherWidth.cpp - Runs of neighbours among a gather's indices ------===//

#include "Analysis/Divisibility.h"
#include "Layout/SharedAccess.h"
#include "Support/ModuleTarget.h"
#include "Tile/Analysis/AccessWidth.h"
#include "Tile/Analysis/LayoutAssignment.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace heddle;

namespace {
/// What a tile is like within each aligned run of `width` columns.
class Runs {
public:
  enum class Kind : uint8_t {
    Unknown,
    /// All of its elements are equal.
    Flat,
    /// They are also a multiple of the width.
    Multiple,
    /// They count up from such a multiple.
    Ramp
  };
  explicit Runs(int64_t width) : width(width) {}

  Kind get(Value tile);
  bool isFlat(Value tile) {
    return get(tile) == Kind::Flat || get(tile) == Kind::Multiple;
  }

private:
  Kind find(Value tile);
  Kind findArithmetic(Operation *op);

  int64_t width;
  DenseMap<Value, Kind> known;
};
} // namespace

Runs::Kind Runs::get(Value tile) {
  if (auto found = known.find(tile); found != known.end())
    return found->second;
  Kind kind = find(tile);
  return known[tile] = kind;
}

Runs::Kind Runs::find(Value tile) {
  Operation *op = tile.getDefiningOp();
  APInt constant;
  if (!isa<VectorType>(tile.getType()))
    return tile.getType().isIntOrIndex() && isMultiple(tile, width)
               ? Kind::Multiple
               : Kind::Flat;
  if (matchPattern(tile, m_ConstantInt(&constant)))
    return constant.countr_zero() >= llvm::Log2_64(width) ? Kind::Multiple
                                                          : Kind::Flat;
  if (isa_and_present<vector::BroadcastOp>(op))
    return isUniform(tile) || tile::getShape(op->getOperand(0)).col > 1
               ? get(op->getOperand(0))
               : Kind::Flat;
  if (isUniform(tile))
    return Kind::Flat;
  if (auto coordinate = dyn_cast_if_present<tile::CoordinateOp>(op))
    return coordinate.getDim() ? Kind::Ramp : Kind::Flat;
  if (auto load = dyn_cast_if_present<tile::LoadOp>(op))
    return load.getDims()[1] < 0 && isMultiple(load.getColBound(), width)
               ? Kind::Flat
               : Kind::Unknown;
  if (!op ||
      (!OpTrait::hasElementwiseMappableTraits(op) && !isa<tile::GatherOp>(op)))
    return Kind::Unknown;
  if (Kind kind = findArithmetic(op); kind != Kind::Unknown)
    return kind;
  return llvm::all_of(op->getOperands(),
                      [&](Value operand) { return isFlat(operand); })
             ? Kind::Flat
             : Kind::Unknown;
}

Runs::Kind Runs::findArithmetic(Operation *op) {
  using enum Kind;
  using enum arith::CmpIPredicate;
  auto kinds = llvm::map_to_vector(op->getOperands(),
                                   [&](Value operand) { return get(operand); });
  auto are = [&](Kind first, Kind second) {
    return kinds == SmallVector{first, second};
  };
  // A cast to 32 bits or more wraps only between runs.
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
          arith::ExtUIOp, arith::TruncIOp>(op) &&
      getByteWidth(getElementTypeOrSelf(op->getResult(0))) >= 4)
    return kinds.front();
  if (isa<arith::SelectOp>(op))
    return isFlat(op->getOperand(0)) && kinds[1] == kinds[2] ? kinds[1]
                                                             : Unknown;
  if (isa<arith::AddIOp>(op) && are(Multiple, Ramp))
    return Ramp;
  if (isa<arith::AddIOp, arith::SubIOp, arith::RemUIOp>(op) &&
      (are(Ramp, Multiple) || are(Multiple, Multiple)))
    return kinds.front();
  if (isa<arith::MulIOp>(op) &&
      (are(Flat, Multiple) || are(Multiple, Flat) || are(Multiple, Multiple)))
    return Multiple;
  auto compare = dyn_cast<arith::CmpIOp>(op);
  return are(Ramp, Multiple) &&
                 (isa<arith::DivUIOp>(op) ||
                  (compare && llvm::is_contained({slt, ult, sge, uge},
                                                 compare.getPredicate())))
             ? Flat
             : Unknown;
}

int64_t heddle::proveGatherWidth(tile::GatherOp gather) {
  MemRefType type = gather.getMemref().getType();
  auto [strides, offset] = type.getStridesAndOffset();
  if (strides.empty() || strides.back() != 1 ||
      !fillsItsBytes(type.getElementType()) ||
      !hasAlignedBase(gather.getMemref()))
    return 1;
  strides.back() = offset;
  int64_t width =
      std::min(kMaxAccessBytes / getByteWidth(type.getElementType()),
               getCore(tile::getShape(gather)).col);
  for (; width > 1; width /= 2) {
    Runs runs(width);
    auto isFlat = [&](Value tile) { return runs.isFlat(tile); };
    if (llvm::all_of(strides,
                     [&](int64_t number) {
                       return ShapedType::isStatic(number) &&
                              number % width == 0;
                     }) &&
        runs.get(gather.getIndices().back()) == Runs::Kind::Ramp &&
        llvm::all_of(gather.getIndices().drop_back(), isFlat) &&
        isFlat(gather.getMask()))
      break;
  }
  return std::max<int64_t>(width, 1);
}
