//===- Promotion.cpp - Operands that were copied to be used ---------------===//

#include "Linalg/ToTiles/Promotion.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Origins.h"
#include "Linalg/Padding.h"
#include "Linalg/Windows.h"
#include "Support/Rewrite.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;

static bool isCopy(Operation *op) {
  return isa<memref::CopyOp, linalg::CopyOp>(op) &&
         getElementTypeOrSelf(op->getOperand(0)) ==
             getElementTypeOrSelf(op->getOperand(1));
}

/// The ops that use `buffer` or its views, in no order.
static void collectUsers(Value buffer, SmallVectorImpl<Operation *> &users) {
  for (Operation *user : buffer.getUsers()) {
    if (isa<memref::ViewOp, memref::SubViewOp>(user))
      collectUsers(user->getResult(0), users);
    else
      users.push_back(user);
  }
}

/// Whether `part` is the first corner of `whole`.
static bool isCorner(Value part, Value whole) {
  auto subview = part.getDefiningOp<memref::SubViewOp>();
  return subview && subview.getSource() == whole &&
         subview.getDroppedDims().none() &&
         llvm::all_of(subview.getMixedOffsets(), isZeroInteger) &&
         llvm::all_of(subview.getMixedStrides(), isOneInteger);
}

static std::optional<Promotion> matchPromotion(OpOperand &operand) {
  Operation *op = operand.getOwner();
  Value used = operand.get(), buffer = getRootBuffer(used);
  // A plain temporary is a tile as it stands.
  if (!getAllocation(buffer) ||
      (!isShared(buffer.getType()) &&
       llvm::none_of(buffer.getUsers(),
                     llvm::IsaPred<memref::ViewOp, memref::SubViewOp>)))
    return std::nullopt;
  Promotion found{&operand, {}, {}, false};
  collectUsers(buffer, found.upkeep);
  if (llvm::count(found.upkeep, op) != 1)
    return std::nullopt;
  llvm::erase(found.upkeep, op);
  auto steps = llvm::filter_to_vector(
      found.upkeep, std::not_fn(llvm::IsaPred<memref::DeallocOp>));
  if (llvm::any_of(steps, [&](Operation *step) {
        return step->getBlock() != op->getBlock();
      }))
    return std::nullopt;
  llvm::sort(steps, std::mem_fn(&Operation::isBeforeInBlock));

  ArrayRef<Operation *> rest = steps;
  auto fill = rest.empty() ? nullptr : dyn_cast<linalg::FillOp>(rest.front());
  rest = rest.drop_front(fill != nullptr);
  if (rest.size() != 1U + isOutput(operand) || !llvm::all_of(rest, isCopy) ||
      op->isBeforeInBlock(rest.front()))
    return std::nullopt;
  found.original = rest.front()->getOperand(0);
  Value copy = rest.front()->getOperand(1);
  if (isOutput(operand) &&
      (rest.back()->isBeforeInBlock(op) || rest.back()->getOperand(0) != copy ||
       rest.back()->getOperand(1) != found.original))
    return std::nullopt;
  found.isPadded = copy != used;
  if (found.isPadded &&
      (!isCorner(copy, used) || !fill || fill.getOutputs().front() != used ||
       !isZeroBorder(fill.value())))
    return std::nullopt;
  return found;
}

/// Whether `op` computes the same from the originals.
static bool canUndo(LinalgOp op, ArrayRef<Promotion> promotions,
                    scf::ForallOp grid) {
  llvm::SmallPtrSet<Operation *, 8> own{op};
  SmallVector<Value> buffers(op->getOperands());
  for (const Promotion &promotion : promotions) {
    own.insert_range(promotion.upkeep);
    buffers[promotion.operand->getOperandNumber()] = promotion.original;
    // Only a sum of plain products is blind to zeros.
    if (promotion.isPadded &&
        (isa<linalg::GenericOp>(op) || !linalg::isaContractionOpInterface(op)))
      return false;
  }
  // Nothing else may come between the copies and the op.
  auto isMove = [&](Operation &other) {
    return own.contains(&other) && !isa<memref::DeallocOp>(other);
  };
  int64_t left = llvm::count_if(*op->getBlock(), isMove);
  for (Operation &other : llvm::make_range(
           llvm::find_if(*op->getBlock(), isMove), op->getBlock()->end())) {
    left -= isMove(other);
    if (left && !own.contains(&other) && !isMemoryEffectFree(&other) &&
        !isa<gpu::BarrierOp, memref::AllocOp, memref::AllocaOp>(other))
      return false;
  }
  DenseMap<AffineExpr, OpFoldResult> extents;
  for (OpOperand *operand : getBufferOperands(op)) {
    Value buffer = buffers[operand->getOperandNumber()];
    std::optional<Window> window =
        llvm::expectedToOptional(Window::get(buffer, grid));
    if (!window)
      return false;
    for (auto [index, size] :
         llvm::zip(getIndexingMap(*operand).getResults(), window->sizes))
      if (auto [known, isNew] = extents.try_emplace(index, size);
          !isNew && isa<AffineDimExpr>(index) &&
          !isSameNumber(known->second, size))
        return false;
    if (llvm::any_of(promotions, [&](const Promotion &other) {
          return other.operand != operand &&
                 (isOutput(*operand) || isOutput(*other.operand)) &&
                 mayAlias(buffer, other.original);
        }))
      return false;
  }
  return true;
}

SmallVector<Promotion> heddle::findPromotions(scf::ForallOp grid) {
  SmallVector<Promotion> all;
  grid.walk([&](LinalgOp op) {
    if (isa<linalg::CopyOp, linalg::FillOp>(op) || !op.hasPureBufferSemantics())
      return;
    SmallVector<Promotion> own;
    for (OpOperand *operand : getBufferOperands(op))
      if (std::optional<Promotion> promotion = matchPromotion(*operand))
        own.push_back(*promotion);
    if (!own.empty() && canUndo(op, own, grid))
      all.append(own);
  });
  return all;
}

void heddle::undoPromotions(RewriterBase &rewriter, scf::ForallOp grid,
                            ArrayRef<Promotion> promotions) {
  SmallVector<Value> buffers;
  for (const Promotion &promotion : promotions) {
    buffers.push_back(getRootBuffer(promotion.operand->get()));
    rewriter.modifyOpInPlace(promotion.operand->getOwner(), [&] {
      promotion.operand->set(promotion.original);
    });
    for (Operation *op : promotion.upkeep)
      rewriter.eraseOp(op);
  }
  llvm::erase_if(buffers, [&](Value buffer) {
    return grid->isAncestor(buffer.getDefiningOp());
  });
  // A kernel of tiles places its own.
  grid.walk([&](gpu::BarrierOp barrier) { rewriter.eraseOp(barrier); });
  eraseDeadOps(rewriter, grid);
  for (Value buffer : buffers)
    eraseIfUnused(rewriter, buffer);
}
