//===- Ranges.cpp - The values that a kernel's integers can take ----------===//

#include "Threads/HandWritten/Ranges.h"
#include "Analysis/Aliasing.h"
#include "Support/ModuleTarget.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;

Interval Interval::operator+(Interval other) const {
  Interval sum;
  return llvm::AddOverflow(min, other.min, sum.min) ||
                 llvm::AddOverflow(max, other.max, sum.max)
             ? Interval()
             : sum;
}

Interval Interval::operator*(Interval other) const {
  std::array<int64_t, 4> corners{};
  for (auto [index, corner] : llvm::enumerate(corners))
    if (llvm::MulOverflow(index / 2 ? min : max,
                          index % 2 ? other.min : other.max, corner))
      return {};
  return {std::ranges::min(corners), std::ranges::max(corners)};
}

int64_t heddle::getLanesPerWarp(Operation *op) {
  llvm::Expected<const Chip &> chip = getTarget(op);
  if (chip)
    return chip->lanesPerWarp;
  llvm::consumeError(chip.takeError());
  return llvm::cantFail(lookupChip(kUsualChip)).lanesPerWarp;
}

RangeEvaluator::RangeEvaluator(Operation *op)
    : RangeEvaluator(getBlockSize(getHandWrittenKernel(op)),
                     getLanesPerWarp(op)) {}

void RangeEvaluator::bindThread(int64_t number) {
  thread = number;
  known.clear();
}

void RangeEvaluator::bind(Value value, Interval range) {
  bound[value] = range;
  known.clear();
}

Interval RangeEvaluator::getThreadId(unsigned dim) const {
  if (!size)
    return {0, Chip::kMaxThreadsPerBlock - 1};
  if (!thread)
    return {0, (*size)[dim] - 1};
  return Interval::at(*thread /
                      llvm::product_of(ArrayRef(*size).take_front(dim)) %
                      (*size)[dim]);
}

/// The range of a value that says where a thread is.
std::optional<Interval> RangeEvaluator::getPosition(Value value) const {
  auto launch = dyn_cast<gpu::LaunchOp>(value.getParentBlock()->getParentOp());
  auto pick = [](gpu::KernelDim3 all, unsigned dim) {
    return std::array{all.x, all.y, all.z}[dim];
  };
  for (unsigned dim = 0; launch && isa<BlockArgument>(value) && dim < 3;
       ++dim) {
    if (value == pick(launch.getThreadIds(), dim))
      return getThreadId(dim);
    if (value == pick(launch.getBlockSize(), dim) && size)
      return Interval::at((*size)[dim]);
    if (value == pick(launch.getBlockIds(), dim))
      return Interval{0, Chip::kMaxBlocks - 1};
  }
  if (auto id = value.getDefiningOp<gpu::ThreadIdOp>())
    return getThreadId(llvm::to_underlying(id.getDimension()));
  if (auto count = value.getDefiningOp<gpu::BlockDimOp>(); count && size)
    return Interval::at((*size)[llvm::to_underlying(count.getDimension())]);
  if (value.getDefiningOp<gpu::LaneIdOp>())
    return thread ? Interval::at(*thread % lanes) : Interval{0, lanes - 1};
  if (value.getDefiningOp<gpu::SubgroupIdOp>() && thread)
    return Interval::at(*thread / lanes);
  if (value.getDefiningOp<gpu::SubgroupSizeOp>())
    return Interval::at(lanes);
  return std::nullopt;
}

Interval RangeEvaluator::get(AffineExpr expr, AffineMap map,
                             ValueRange operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return Interval::at(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return get(operands[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return get(operands[map.getNumDims() + symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Interval lhs = get(binary.getLHS(), map, operands);
  Interval rhs = get(binary.getRHS(), map, operands);
  if (expr.getKind() == AffineExprKind::Add)
    return lhs + rhs;
  if (expr.getKind() == AffineExprKind::Mul)
    return lhs * rhs;
  if (!rhs.isPoint() || rhs.min < 1)
    return {};
  if (expr.getKind() == AffineExprKind::CeilDiv)
    return {llvm::divideCeilSigned(lhs.min, rhs.min),
            llvm::divideCeilSigned(lhs.max, rhs.min)};
  Interval quotient{llvm::divideFloorSigned(lhs.min, rhs.min),
                    llvm::divideFloorSigned(lhs.max, rhs.min)};
  if (expr.getKind() == AffineExprKind::FloorDiv)
    return quotient;
  if (!quotient.isPoint())
    return {0, rhs.min - 1};
  return {llvm::mod(lhs.min, rhs.min), llvm::mod(lhs.max, rhs.min)};
}

static ConstantIntRanges toRanges(Interval range, Type type) {
  unsigned bits = ConstantIntRanges::getStorageBitwidth(type);
  if (!llvm::isIntN(bits, range.min) || !llvm::isIntN(bits, range.max))
    return ConstantIntRanges::maxRange(bits);
  return ConstantIntRanges::fromSigned(APInt(bits, range.min, true),
                                       APInt(bits, range.max, true));
}

static bool isWord(Type type) {
  return type.isIndex() ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() >= 1 &&
          type.getIntOrFloatBitWidth() <= 64);
}

Interval RangeEvaluator::compute(Value value) {
  if (std::optional<Interval> position = getPosition(value))
    return *position;
  if (scf::ForOp loop = getLoopCountedBy(value)) {
    int64_t first = get(loop.getLowerBound()).min;
    int64_t end = get(loop.getUpperBound()).max;
    if (loop.getUnsignedCmp())
      return {};
    return {first, end > first ? end - 1 : first};
  }
  Operation *op = value.getDefiningOp();
  if (!op) {
    SmallVector<Value> passed;
    if (isa<FunctionOpInterface, gpu::LaunchOp>(
            value.getParentBlock()->getParentOp()))
      passed = getIncomingValues(value);
    return passed.size() == 1 ? get(passed.front()) : Interval();
  }
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return get(apply.getMap().getResult(0), apply.getMap(), op->getOperands());
  if (auto split = dyn_cast<affine::AffineDelinearizeIndexOp>(op);
      split && split.getDynamicBasis().empty()) {
    unsigned result = cast<OpResult>(value).getResultNumber();
    ArrayRef<int64_t> basis = split.getStaticBasis();
    size_t inner = split.getNumResults() - 1 - result;
    AffineExpr part = getAffineDimExpr(0, op->getContext())
                          .floorDiv(llvm::product_of(basis.take_back(inner)));
    if (result)
      part = part % basis.take_back(inner + 1).front();
    return get(part, AffineMap::get(1, 0, part), op->getOperands());
  }
  auto infers = dyn_cast<InferIntRangeInterface>(op);
  if (!infers || op->getNumRegions() || !isWord(value.getType()) ||
      !llvm::all_of(op->getOperandTypes(), isWord))
    return {};
  Interval result;
  infers.inferResultRangesFromOptional(
      llvm::map_to_vector(op->getOperands(),
                          [&](Value operand) {
                            return IntegerValueRange(
                                toRanges(get(operand), operand.getType()));
                          }),
      [&](Value inferred, const IntegerValueRange &range) {
        if (inferred == value && !range.isUninitialized())
          result = {range.getValue().smin().getSExtValue(),
                    range.getValue().smax().getSExtValue()};
      });
  return result.min <= result.max ? result : Interval();
}

Interval RangeEvaluator::get(Value value) {
  constexpr unsigned kMaxDepth = 200;
  for (const auto *map : {&bound, &known})
    if (auto found = map->find(value); found != map->end())
      return found->second;
  Interval range = ++depth < kMaxDepth ? compute(value) : Interval();
  --depth;
  return known[value] = range;
}

Interval RangeEvaluator::get(OpFoldResult number) {
  std::optional<int64_t> constant = getConstantIntValue(number);
  return constant ? Interval::at(*constant) : get(cast<Value>(number));
}

static Interval getElementBytes(Value memref) {
  Type element = getElementTypeOrSelf(memref);
  return element.isIntOrIndexOrFloat() ? Interval::at(getByteWidth(element))
                                       : Interval();
}

Interval RangeEvaluator::addIndices(Value memref,
                                    ArrayRef<OpFoldResult> indices,
                                    ArrayRef<int64_t> extents) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (!type || !type.isStrided())
    return {};
  Interval offset = Interval::at(0);
  for (auto [dim, stride] : llvm::enumerate(type.getStridesAndOffset().first)) {
    Interval index = indices.empty() ? Interval() : get(indices[dim]);
    // Dynamic shared memory may claim a size of 0.
    int64_t last =
        type.getDimSize(dim) > 0 ? type.getDimSize(dim) - 1 : INT32_MAX;
    index.min = std::clamp<int64_t>(index.min, 0, last);
    if (!extents.empty() && extents[dim] <= last + 1)
      last = std::max(index.min, last + 1 - extents[dim]);
    index.max = std::clamp(index.max, index.min, last);
    offset =
        offset + index * (ShapedType::isDynamic(stride) ? Interval()
                                                        : Interval::at(stride));
  }
  return getStart(memref) + offset * getElementBytes(memref);
}

Interval RangeEvaluator::getStart(Value memref) {
  Operation *op = memref.getDefiningOp();
  if (auto window = dyn_cast_if_present<memref::SubViewOp>(op))
    return addIndices(window.getSource(), window.getMixedOffsets());
  if (auto view = dyn_cast_if_present<memref::ViewOp>(op))
    return addIndices(view.getSource(), {view.getByteShift()});
  // This offset replaces its source's, and so is known only on a buffer's own.
  if (auto view = dyn_cast_if_present<memref::ReinterpretCastOp>(op))
    return getRoots(memref).contains(view.getSource())
               ? get(view.getMixedOffsets().front()) * getElementBytes(memref)
               : Interval();
  if (isa_and_present<memref::CastOp, memref::MemorySpaceCastOp,
                      memref::CollapseShapeOp, memref::ExpandShapeOp,
                      memref::TransposeOp, memref::AssumeAlignmentOp>(op))
    return getStart(op->getOperand(0));
  auto type = dyn_cast<MemRefType>(memref.getType());
  bool isWhole = type && type.getLayout().isIdentity() &&
                 (isAttribution(memref) || isDynamicShared(memref) ||
                  getRoots(memref).getArrayRef().equals(memref));
  return isWhole ? Interval::at(0) : Interval();
}

Interval RangeEvaluator::getOffsets(Value memref, ValueRange indices,
                                    ArrayRef<int64_t> extents) {
  return addIndices(memref, llvm::to_vector_of<OpFoldResult>(indices), extents);
}

AffineExpr IndexLifter::lift(Value index) {
  MLIRContext *context = index.getContext();
  // Larger numbers could overflow the expressions' own arithmetic.
  if (std::optional<int64_t> constant = getConstantIntValue(index);
      constant && llvm::isInt<32>(*constant))
    return getAffineConstantExpr(*constant, context);
  Operation *op = --budget > 0 && index.getType().isIndex()
                      ? index.getDefiningOp()
                      : nullptr;
  if (auto apply = dyn_cast_if_present<affine::AffineApplyOp>(op);
      apply && apply.getMap().getResult(0).isPureAffine()) {
    auto all = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return lift(operand); });
    unsigned dims = apply.getMap().getNumDims();
    return apply.getMap().getResult(0).replaceDimsAndSymbols(
        ArrayRef(all).take_front(dims), ArrayRef(all).drop_front(dims));
  }
  if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op)) {
    AffineExpr lhs = lift(op->getOperand(0)), rhs = lift(op->getOperand(1));
    if (!isa<arith::MulIOp>(op))
      return isa<arith::AddIOp>(op) ? lhs + rhs : lhs - rhs;
    if (isa<AffineConstantExpr>(lhs) || isa<AffineConstantExpr>(rhs))
      return lhs * rhs;
  }
  terms.insert(index);
  return getAffineSymbolExpr(llvm::find(terms, index) - terms.begin(), context);
}

std::optional<int64_t> IndexLifter::getConstant(AffineExpr expr) const {
  auto constant =
      dyn_cast<AffineConstantExpr>(simplifyAffineExpr(expr, 0, terms.size()));
  return constant ? std::optional(constant.getValue()) : std::nullopt;
}

std::optional<int64_t> heddle::getDifference(Value a, Value b) {
  if (a == b)
    return 0;
  IndexLifter lifter;
  AffineExpr first = lifter.lift(a);
  return lifter.getConstant(first - lifter.lift(b));
}
