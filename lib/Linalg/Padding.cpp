//===- Padding.cpp - A buffer that only adds a border ---------------------===//

#include "Linalg/Padding.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace heddle;

std::optional<Padding> heddle::findPadding(Value buffer, Operation *reader) {
  Padding padding{};
  for (Operation *user : buffer.getUsers()) {
    auto fill = dyn_cast<linalg::FillOp>(user);
    if (fill && !padding.fill)
      padding.fill = fill;
    else if (isa<memref::SubViewOp>(user) && !padding.inside &&
             user->hasOneUse())
      padding.inside = cast<memref::SubViewOp>(user);
    else if (user != reader && !isa<memref::DeallocOp, memref::DimOp>(user))
      return std::nullopt;
  }
  if (!getAllocation(buffer) || !padding.fill || !padding.inside)
    return std::nullopt;
  padding.copy = *padding.inside->user_begin();
  padding.source = padding.copy->getOperand(0);
  auto type = dyn_cast<MemRefType>(padding.source.getType());
  if (!isa<linalg::CopyOp, memref::CopyOp>(padding.copy) ||
      padding.source == padding.inside || !type || !type.isStrided() ||
      type.getElementType() != getElementTypeOrSelf(buffer) ||
      padding.inside.getDroppedDims().any() ||
      !padding.inside.hasUnitStride() || !padding.inside.getOffsets().empty() ||
      padding.fill->getBlock() != reader->getBlock() ||
      padding.copy->getBlock() != reader->getBlock() ||
      !padding.fill->isBeforeInBlock(padding.copy) ||
      !padding.copy->isBeforeInBlock(reader))
    return std::nullopt;
  return padding;
}

bool heddle::staysUntil(const Padding &padding, Operation *last) {
  for (Operation *op = padding.copy; op != last;) {
    op = op->getNextNode();
    auto effects = getEffectsRecursively(op);
    if (!isa<cf::AssertOp>(op) &&
        (!effects || llvm::any_of(*effects, [&](const auto &effect) {
          return isa<MemoryEffects::Write, MemoryEffects::Free>(
                     effect.getEffect()) &&
                 (!effect.getValue() ||
                  mayAlias(effect.getValue(), padding.source));
        })))
      return false;
  }
  return true;
}

bool heddle::isZeroBorder(Value border) {
  return matchPattern(border, m_PosZeroFloat()) ||
         matchPattern(border, m_Zero());
}

bool heddle::canLeaveOut(const Padding &padding, OpOperand &input) {
  Value border = padding.fill->getOperand(0);
  Operation *op = input.getOwner();
  // A product's factors would no longer reach shared memory as they are.
  return isZeroBorder(border) ||
         (!isContraction(op, LoopForm::Linear) &&
          border.getType() == getElementTypeOrSelf(input.get()) &&
          llvm::count(op->getOperands(), input.get()) == 1);
}

void heddle::selectBorder(const Padding &padding, OpOperand &input) {
  Value border = padding.fill->getOperand(0);
  if (isZeroBorder(border))
    return;
  auto op = cast<linalg::LinalgOp>(input.getOwner());
  memref::SubViewOp inside = padding.inside;
  auto b = ImplicitLocOpBuilder::atBlockBegin(op.getLoc(), op.getBlock());
  auto loops = llvm::map_to_vector(
      llvm::seq(op.getNumLoops()),
      [&](unsigned loop) -> Value { return linalg::IndexOp::create(b, loop); });
  Value isInside = arith::ConstantIntOp::create(b, 1, 1);
  for (auto [index, low, size, whole] :
       llvm::zip(op.getMatchingIndexingMap(&input).getResults(),
                 inside.getStaticOffsets(), inside.getMixedSizes(),
                 op.getShape(&input))) {
    if (isConstantIntValue(size, whole))
      continue;
    // Below the start, the difference wraps round to a large number.
    Value place =
        affine::expandAffineExpr(b, b.getLoc(), index - low, loops, {});
    isInside = b.createOrFold<arith::AndIOp>(
        arith::CmpIOp::create(
            b, arith::CmpIPredicate::ult, place,
            getValueOrCreateConstantIndexOp(b, b.getLoc(), size)),
        isInside);
  }
  Value element = op.getMatchingBlockArgument(&input);
  auto chosen = arith::SelectOp::create(b, isInside, element, border);
  element.replaceAllUsesExcept(chosen, chosen);
  for (Value loop : loops)
    if (loop.use_empty())
      loop.getDefiningOp()->erase();
}
