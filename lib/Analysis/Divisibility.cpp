//===- Divisibility.cpp - What addresses are multiples of -----------------===//

#include "Analysis/Divisibility.h"
#include "Analysis/Aliasing.h"
#include "Analysis/Origins.h"
#include "Support/ModuleTarget.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;

static int64_t getMultiple(int64_t number) {
  return static_cast<int64_t>(llvm::MinAlign(number, kMaxAlignment));
}

static int64_t times(int64_t a, int64_t b) {
  return std::min(a * b, kMaxAlignment);
}

static int64_t divide(int64_t multiple, std::optional<int64_t> divisor) {
  return divisor > 0 && multiple % *divisor == 0 ? multiple / *divisor : 1;
}

static int64_t getElementBytes(Value memref) {
  Type element = getElementTypeOrSelf(memref);
  return element.isIntOrIndexOrFloat() ? getByteWidth(element) : 1;
}

namespace {

/// For an integer, finds what it is a multiple of; for a memref, what its
/// offset in bytes is.
class MultipleFinder {
public:
  MultipleFinder() = default;
  explicit MultipleFinder(const DenseMap<Value, int64_t> &assumed)
      : assumed(assumed) {}

  int64_t find(Value value);
  int64_t find(OpFoldResult number);
  int64_t findPitch(Value memref, int64_t dim);

private:
  int64_t findLeast(ValueRange values);
  int64_t find(AffineExpr expr, AffineMap map, ValueRange operands);
  int64_t findLeast(AffineMap map, ValueRange operands);
  int64_t findOfInteger(Value value);
  int64_t findOfView(Value memref);

  /// The caller's assumptions, and those about values that depend on
  /// themselves.
  DenseMap<Value, int64_t> assumed;
  /// Shared subexpressions would otherwise make the search exponential.
  int budget = 4096;
};

} // namespace

int64_t MultipleFinder::find(OpFoldResult number) {
  std::optional<int64_t> constant = getConstantIntValue(number);
  return constant ? getMultiple(*constant) : find(cast<Value>(number));
}

int64_t MultipleFinder::findLeast(ValueRange values) {
  int64_t least = kMaxAlignment;
  for (Value value : values)
    least = std::min(least, find(value));
  return least;
}

int64_t MultipleFinder::find(AffineExpr expr, AffineMap map,
                             ValueRange operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return getMultiple(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return find(operands[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return find(operands[map.getNumDims() + symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  int64_t lhs = find(binary.getLHS(), map, operands);
  int64_t rhs = find(binary.getRHS(), map, operands);
  if (expr.getKind() == AffineExprKind::Mul)
    return times(lhs, rhs);
  if (expr.getKind() == AffineExprKind::Add ||
      expr.getKind() == AffineExprKind::Mod)
    return std::min(lhs, rhs);
  auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return divisor ? divide(lhs, divisor.getValue()) : 1;
}

int64_t MultipleFinder::findLeast(AffineMap map, ValueRange operands) {
  int64_t least = kMaxAlignment;
  for (AffineExpr expr : map.getResults())
    least = std::min(least, find(expr, map, operands));
  return least;
}

int64_t MultipleFinder::findOfInteger(Value value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return getMultiple(*constant);
  if (scf::ForOp loop = getLoopCountedBy(value))
    return findLeast({loop.getLowerBound(), loop.getStep()});
  if (affine::AffineForOp loop = affine::getForInductionVarOwner(value))
    return std::min(
        findLeast(loop.getLowerBoundMap(), loop.getLowerBoundOperands()),
        getMultiple(loop.getStepAsInt()));
  Operation *op = value.getDefiningOp();
  if (!op)
    return 1;
  if (auto count = dyn_cast<gpu::BlockDimOp>(op)) {
    std::optional<BlockSize> size = getBlockSize(getHandWrittenKernel(op));
    return size
               ? getMultiple((*size)[llvm::to_underlying(count.getDimension())])
               : 1;
  }
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return findLeast(op->getAttrOfType<AffineMapAttr>("map").getValue(),
                     op->getOperands());
  if (isa<arith::AddIOp, arith::SubIOp, arith::OrIOp, arith::XOrIOp,
          arith::RemSIOp, arith::RemUIOp, arith::MinSIOp, arith::MinUIOp,
          arith::MaxSIOp, arith::MaxUIOp, arith::IndexCastOp,
          arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp,
          arith::TruncIOp>(op))
    return findLeast(op->getOperands());
  if (op->getNumOperands() != 2)
    return 1;
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  std::optional<int64_t> constant = getConstantIntValue(rhs);
  int64_t power = int64_t{1}
                  << std::clamp<int64_t>(constant.value_or(0), 0, 11);
  if (isa<arith::MulIOp>(op))
    return times(find(lhs), find(rhs));
  if (isa<arith::AndIOp>(op))
    return std::max(find(lhs), find(rhs));
  if (isa<arith::ShLIOp>(op))
    return times(find(lhs), power);
  if (isa<arith::ShRSIOp, arith::ShRUIOp>(op) && constant)
    return divide(find(lhs), power);
  return isa<arith::DivSIOp, arith::DivUIOp>(op) ? divide(find(lhs), constant)
                                                 : 1;
}

int64_t MultipleFinder::findPitch(Value memref, int64_t dim) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  int64_t pitch = getElementBytes(memref);
  if (!type || !type.isStrided())
    return pitch;
  if (int64_t stride = type.getStridesAndOffset().first[dim];
      ShapedType::isStatic(stride))
    return times(pitch, getMultiple(stride));
  if (type.getLayout().isIdentity())
    for (int64_t size : type.getShape().drop_front(dim + 1))
      pitch = times(pitch, ShapedType::isDynamic(size) ? 1 : getMultiple(size));
  if (auto cast = memref.getDefiningOp<memref::CastOp>())
    return std::max(pitch, findPitch(cast.getSource(), dim));
  if (auto view = memref.getDefiningOp<memref::ReinterpretCastOp>())
    return times(getElementBytes(memref), find(view.getMixedStrides()[dim]));
  if (auto window = memref.getDefiningOp<memref::SubViewOp>()) {
    llvm::SmallBitVector kept = window.getDroppedDims().flip();
    unsigned outer = *std::next(kept.set_bits_begin(), dim);
    return times(findPitch(window.getSource(), outer),
                 find(window.getMixedStrides()[outer]));
  }
  return pitch;
}

int64_t MultipleFinder::findOfView(Value memref) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  int64_t bytes = getElementBytes(memref);
  Operation *op = memref.getDefiningOp();
  if (auto window = dyn_cast_if_present<memref::SubViewOp>(op)) {
    int64_t least = find(window.getSource());
    for (auto [dim, offset] : llvm::enumerate(window.getMixedOffsets()))
      least = std::min(least,
                       times(find(offset), findPitch(window.getSource(), dim)));
    return least;
  }
  if (auto view = dyn_cast_if_present<memref::ViewOp>(op))
    return findLeast({view.getSource(), view.getByteShift()});
  if (auto view = dyn_cast_if_present<memref::ReinterpretCastOp>(op))
    return std::min(find(view.getSource()),
                    times(bytes, find(view.getMixedOffsets().front())));
  if (Value source = getViewSource(memref))
    return find(source);
  if (!type || !type.isStrided())
    return type ? bytes : kMaxAlignment;
  int64_t offset = type.getStridesAndOffset().second;
  return times(bytes, ShapedType::isDynamic(offset) ? 1 : getMultiple(offset));
}

int64_t MultipleFinder::find(Value value) {
  if (int64_t known = assumed.lookup(value))
    return known;
  if (--budget < 0)
    return 1;
  SmallVector<Value> incoming = getIncomingValues(value);
  if (incoming.empty())
    return isa<ShapedType>(value.getType()) ? findOfView(value)
                                            : findOfInteger(value);
  // Lower the assumption until it implies itself.
  int64_t guess = kMaxAlignment;
  for (int64_t found = guess;; guess = found) {
    assumed[value] = guess;
    found = findLeast(incoming);
    if (found >= guess)
      break;
  }
  assumed.erase(value);
  return guess;
}

int64_t heddle::getKnownMultiple(Value integer,
                                 const DenseMap<Value, int64_t> &assumed) {
  return MultipleFinder(assumed).find(integer);
}

int64_t heddle::getPitchAlignment(Value memref, int64_t dim) {
  return MultipleFinder().findPitch(memref, dim);
}

int64_t heddle::getOffsetAlignment(Value memref, ValueRange indices) {
  int64_t least = MultipleFinder().find(memref);
  for (auto [dim, index] : llvm::enumerate(indices))
    if (cast<MemRefType>(memref.getType()).getDimSize(dim) != 1)
      least = std::min(least, times(getKnownMultiple(index),
                                    getPitchAlignment(memref, dim)));
  return least;
}

static int64_t getRootAlignment(Value root, bool mayRaise) {
  constexpr int64_t kOfAllocators = 16;
  Operation *op = root.getDefiningOp();
  bool isShared = getDeclaredMemory(root.getType()) == MemoryKind::Shared;
  if (auto get = dyn_cast_if_present<memref::GetGlobalOp>(op)) {
    auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
        get, get.getNameAttr());
    mayRaise &= isShared || !global.isExternal();
    op = global;
  }
  if (isa_and_present<memref::GlobalOp, memref::AllocOp, memref::AllocaOp>(
          op)) {
    if (mayRaise)
      return kMaxAlignment;
    if (auto stated = op->getAttrOfType<IntegerAttr>("alignment"))
      return stated.getInt();
    return isa<memref::AllocOp>(op) && !isShared ? kOfAllocators : 1;
  }
  if (isAttribution(root) || isDynamicShared(root))
    return mayRaise && isShared ? kMaxAlignment : 1;
  bool isAllocated =
      isDistinctBuffer(root) && !isa<UnrankedMemRefType>(root.getType());
  return isAllocated ? kOfAllocators : 1;
}

static int64_t getLeastAlignment(Value memref, bool mayRaise) {
  int64_t least = kMaxAlignment;
  for (Value root : getRoots(memref))
    least = std::min(least, getRootAlignment(root, mayRaise));
  return least;
}

int64_t heddle::getBufferAlignment(Value memref) {
  return getLeastAlignment(memref, /*mayRaise=*/false);
}

int64_t heddle::getAttainableAlignment(Value memref) {
  return getLeastAlignment(memref, /*mayRaise=*/true);
}
