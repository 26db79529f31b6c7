//===- Windows.cpp - The part of a buffer that a block covers -------------===//

#include "Linalg/Windows.h"

#include "Support/Refusal.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace heddle;

bool heddle::isSameNumber(OpFoldResult a, OpFoldResult b) {
  if (!a || !b)
    return a == b;
  return isEqualConstantIntOrValue(a, b) ||
         ValueBoundsConstraintSet::areEqual(a, b).value_or(false);
}

std::optional<int64_t> heddle::getLargest(OpFoldResult size) {
  if (!size)
    return std::nullopt;
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return constant;
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, size, nullptr, /*closedUB=*/true);
}

llvm::Expected<Window> Window::get(Value view, Operation *grid) {
  Window window{view};
  auto type = cast<MemRefType>(view.getType());
  window.offsets.resize(type.getRank());
  for (int64_t size : type.getShape())
    window.sizes.push_back(
        ShapedType::isDynamic(size)
            ? OpFoldResult()
            : getAsIndexOpFoldResult(view.getContext(), size));
  while (grid->isAncestor(window.buffer.getParentBlock()->getParentOp())) {
    if (auto alloc = window.buffer.getDefiningOp<memref::AllocOp>()) {
      if (window.buffer == view)
        window.sizes = alloc.getMixedSizes();
      break;
    }
    auto subview = window.buffer.getDefiningOp<memref::SubViewOp>();
    if (!subview || !subview.hasUnitStride() ||
        subview.getSourceType().getRank() != type.getRank())
      return refuse(window.buffer.getLoc(),
                    "a block may only take unit-stride, full-rank subviews of "
                    "buffers made outside it");
    if (window.buffer == view)
      window.sizes = subview.getMixedSizes();
    for (auto [terms, term] :
         llvm::zip(window.offsets, subview.getMixedOffsets()))
      if (!isZeroInteger(term))
        terms.push_back(term);
    window.buffer = subview.getSource();
  }
  return window;
}

bool Window::isSameAlong(unsigned dim, const Window &other) const {
  return llvm::equal(offsets[dim], other.offsets[dim], isSameNumber) &&
         isSameNumber(sizes[dim], other.sizes[dim]);
}

bool Window::operator==(const Window &other) const {
  return buffer == other.buffer &&
         llvm::all_of(llvm::seq<unsigned>(sizes.size()),
                      [&](unsigned dim) { return isSameAlong(dim, other); });
}

Block *Window::getHome(Operation *grid) const {
  Block *home = &grid->getRegion(0).front();
  auto visit = [&](OpFoldResult part) {
    auto value = dyn_cast_if_present<Value>(part);
    if (value && !getConstantIntValue(value) &&
        home->getParent()->isProperAncestor(value.getParentRegion()))
      home = value.getParentBlock();
  };
  visit(buffer);
  llvm::for_each(sizes, visit);
  for (ArrayRef<OpFoldResult> terms : offsets)
    llvm::for_each(terms, visit);
  return home;
}

bool heddle::isBlockOp(Operation *op) {
  return isa<linalg::LinalgOp, tile::SoftmaxStepOp>(op);
}

SmallVector<OpOperand *> heddle::getBufferOperands(Operation *op) {
  SmallVector<OpOperand *> operands;
  for (OpOperand &operand : op->getOpOperands())
    if (isa<MemRefType>(operand.get().getType()))
      operands.push_back(&operand);
  return operands;
}

AffineMap heddle::getIndexingMap(OpOperand &operand) {
  auto step = dyn_cast<tile::SoftmaxStepOp>(operand.getOwner());
  if (!step)
    return cast<linalg::LinalgOp>(operand.getOwner())
        .getMatchingIndexingMap(&operand);
  AffineMap all = AffineMap::getMultiDimIdentityMap(
      step.getScores().getType().getRank(), step.getContext());
  return operand.getOperandNumber() < step.getRowMaxMutable().getOperandNumber()
             ? all
             : all.dropResult(static_cast<int64_t>(step.getDimension()));
}

bool heddle::isOutput(OpOperand &operand) {
  auto op = dyn_cast<linalg::LinalgOp>(operand.getOwner());
  return op ? op.isDpsInit(&operand) : operand.getOperandNumber() > 0;
}

SmallVector<Operation *> heddle::getBlockOps(Operation *scope) {
  SmallVector<Operation *> ops;
  scope->walk([&](Operation *op) {
    if (isBlockOp(op))
      ops.push_back(op);
  });
  return ops;
}

Operation *heddle::hoistIndexing(Block &block) {
  Operation *first = nullptr;
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    bool isIndexing = isa<memref::AllocOp>(op) ||
                      (isMemoryEffectFree(&op) && !op.getNumRegions());
    if (!isIndexing && !first)
      first = &op;
    else if (isIndexing && first &&
             llvm::none_of(op.getOperands(), [&](Value operand) {
               Operation *maker = operand.getDefiningOp();
               return maker && maker->getBlock() == &block &&
                      !maker->isBeforeInBlock(first);
             }))
      op.moveBefore(first);
  }
  return first ? first : block.getTerminator();
}
