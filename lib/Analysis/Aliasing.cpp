//===- Aliasing.cpp - Which buffers may overlap ---------------------------===//

#include "Analysis/Aliasing.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace heddle;

Value heddle::getRootBuffer(Value memref) {
  while (Operation *op = memref.getDefiningOp()) {
    if (auto view = dyn_cast<ViewLikeOpInterface>(op))
      memref = view.getViewSource();
    else if (isa<memref::TransposeOp, bufferization::ToBufferOp,
                 bufferization::ToTensorOp>(op))
      memref = op->getOperand(0);
    else
      break;
  }
  return memref;
}

bool heddle::isDistinctBuffer(Value root) {
  if (auto argument = dyn_cast<BlockArgument>(root))
    return argument.getOwner()->isEntryBlock() &&
           isa<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp,
             gpu::AllocOp>(root.getDefiningOp());
}

/// Whether both are windows of one memref that some dimension keeps apart.
static bool areDisjointWindows(Value a, Value b) {
  auto first = a.getDefiningOp<memref::SubViewOp>();
  auto second = b.getDefiningOp<memref::SubViewOp>();
  if (!first || !second || first.getSource() != second.getSource())
    return false;
  auto endsBefore = [](memref::SubViewOp low, memref::SubViewOp high, int dim) {
    int64_t offset = low.getStaticOffsets()[dim];
    int64_t size = low.getStaticSizes()[dim];
    // A dynamic entry is negative.
    return low.hasUnitStride() && high.hasUnitStride() && offset >= 0 &&
           size >= 0 && offset + size <= high.getStaticOffsets()[dim];
  };
  return llvm::any_of(
      llvm::seq<int>(first.getSourceType().getRank()), [&](int dim) {
        return endsBefore(first, second, dim) || endsBefore(second, first, dim);
      });
}

bool heddle::mayAlias(Value a, Value b) {
  Value rootA = getRootBuffer(a), rootB = getRootBuffer(b);
  if (rootA == rootB)
    return !areDisjointWindows(a, b);
  auto globalA = rootA.getDefiningOp<memref::GetGlobalOp>();
  auto globalB = rootB.getDefiningOp<memref::GetGlobalOp>();
  if (globalA && globalB)
    return globalA.getName() == globalB.getName();
  // Whatever else `root` is, a fresh allocation made after it cannot be it.
  auto isAllocatedAfter = [](Value fresh, Value root) {
    auto alloc = fresh.getDefiningOp<memref::AllocOp>();
    Operation *other = root.getDefiningOp();
    return alloc && (!other || (other->getBlock() == alloc->getBlock() &&
                                other->isBeforeInBlock(alloc)));
  };
  if (isAllocatedAfter(rootA, rootB) || isAllocatedAfter(rootB, rootA))
    return false;
  return !isDistinctBuffer(rootA) || !isDistinctBuffer(rootB);
}

bool heddle::mayConflict(Operation *a, Operation *b) {
  if (isMemoryEffectFree(a) || isMemoryEffectFree(b))
    return false;
  auto effectsA = getEffectsRecursively(a), effectsB = getEffectsRecursively(b);
  if (!effectsA || !effectsB)
    return true;
  using namespace MemoryEffects;
  for (const EffectInstance &x : *effectsA) {
    for (const EffectInstance &y : *effectsB) {
      if (isa<Allocate>(x.getEffect()) || isa<Allocate>(y.getEffect()) ||
          (isa<Read>(x.getEffect()) && isa<Read>(y.getEffect())))
        continue;
      if (!x.getValue() || !y.getValue() ||
          mayAlias(x.getValue(), y.getValue()))
        return true;
    }
  }
  return false;
}
