//===- HandWrittenCpAsync.cpp - cp.async in a hand-written kernel ---------===//

#include "Nvidia/Steps/Steps.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Threads/HandWritten/ThreadCopy.h"
#include "Threads/HandWritten/Variables.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace heddle;
using AsyncCopy = nvgpu::DeviceAsyncCopyOp;

static Value getIndex(ImplicitLocOpBuilder &b, OpFoldResult number) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), number);
}

static Value getIndex(ImplicitLocOpBuilder &b, int64_t number) {
  return arith::ConstantIndexOp::create(b, number);
}

/// How many of the `width` elements at `position` in its vector `load` reads;
/// null if always all.
static Value countElements(ImplicitLocOpBuilder &b, const Transfer &load,
                           ArrayRef<int64_t> position, int64_t width) {
  Value count;
  auto requireBelow = [&](Value index, Value end) {
    count = b.createOrFold<arith::SelectOp>(
        b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, index, end),
        count ? count : getIndex(b, width), getIndex(b, 0));
  };
  auto limit = [&](size_t dim, Value end) {
    Value start = getIndex(b, position[dim]);
    if (dim + 1 < position.size()) {
      requireBelow(start, end);
      return;
    }
    Value left = b.createOrFold<arith::SubIOp>(
        b.createOrFold<arith::MaxSIOp>(end, start), start);
    count = b.createOrFold<arith::MinSIOp>(left,
                                           count ? count : getIndex(b, width));
  };
  if (load.mask) {
    BoxMask box = *BoxMask::match(load.mask);
    for (auto [dim, size] : llvm::enumerate(box.sizes))
      limit(dim, getIndex(b, size));
    for (auto [index, size] : box.slices)
      requireBelow(isa<Value>(index) ? cast<Value>(index)
                                     : getIndex(b, *getConstantIntValue(index)),
                   getIndex(b, size));
  }
  for (auto [dim, isInBounds] : llvm::enumerate(load.inBounds)) {
    int64_t outer = std::ssize(load.indices) - std::ssize(position) + dim;
    if (!isInBounds)
      limit(dim, b.createOrFold<arith::SubIOp>(
                     b.createOrFold<memref::DimOp>(load.memref, outer),
                     load.indices[outer]));
  }
  return count;
}

static void makeAsync(RewriterBase &rewriter, Operation *op, int64_t bytes,
                      bool bypassL1, DenseSet<Operation *> &made) {
  constexpr int64_t kBypassBytes = 16;
  // Aligning may replace a memref, so the copy is read again afterwards.
  alignBuffers(rewriter, ThreadCopy::match(op)->load.memref, bytes);
  alignBuffers(rewriter, ThreadCopy::match(op)->store.memref, bytes);
  auto [load, store] = *ThreadCopy::match(op);
  ImplicitLocOpBuilder b(op->getLoc(), op);
  SmallVector<int64_t> shape = load.getShape(), piece(shape.size(), 1);
  piece.back() = bytes / getByteWidth(getElementTypeOrSelf(load.memref));
  for (SmallVector<int64_t> position : StaticTileOffsetRange(shape, piece)) {
    auto advance = [&](SmallVector<Value> indices) {
      for (auto [index, step] :
           llvm::zip(llvm::reverse(indices), llvm::reverse(position)))
        if (step)
          index = b.createOrFold<arith::AddIOp>(index, getIndex(b, step));
      return indices;
    };
    SmallVector<Value> to = advance(store.indices),
                       from = advance(load.indices);
    made.insert(AsyncCopy::create(
        b, b.getType<nvgpu::DeviceAsyncTokenType>(), store.memref, to,
        load.memref, from, b.getIndexAttr(piece.back()),
        countElements(b, load, position, piece.back()),
        bypassL1 && bytes == kBypassBytes ? b.getUnitAttr() : nullptr));
  }
  rewriter.eraseOp(op);
  if (store.value.use_empty())
    rewriter.eraseOp(store.value.getDefiningOp());
}

/// Whether `op` must wait for the copies that make `pending`. Other threads
/// could touch that memory only after a meeting, or by a race of their own.
static bool mustWait(Operation *op, ArrayRef<Access> pending) {
  Effects effects(op);
  if (effects.meeting || effects.countsGroups ||
      op->hasTrait<OpTrait::IsTerminator>())
    return true;
  for (const Access &access : effects.accesses)
    for (const Access &copy : pending)
      if ((access.writes || copy.writes) && !areApartInThread(access, copy) &&
          mayOverlap(access, copy))
        return true;
  return false;
}

/// Commits each run of copies as a group, and waits as late as is safe.
static void placeWaits(Block &block, const DenseSet<Operation *> &copies) {
  SmallVector<Access> pending;
  SmallVector<Value> tokens;
  for (Operation &op : block) {
    if (!tokens.empty() && mustWait(&op, pending)) {
      ImplicitLocOpBuilder b(tokens.back().getLoc(), op.getContext());
      b.setInsertionPointAfterValue(tokens.back());
      Value group = nvgpu::DeviceAsyncCreateGroupOp::create(
          b, tokens.back().getType(), tokens);
      b.setInsertionPoint(&op);
      nvgpu::DeviceAsyncWaitOp::create(b, group, nullptr);
      tokens.clear();
      pending.clear();
    }
    if (copies.contains(&op)) {
      tokens.push_back(op.getResult(0));
      llvm::append_range(pending, *getAccesses(&op));
    }
  }
}

bool heddle::isThreadCopy(Operation *op) {
  return ThreadCopy::match(op) && getKernelOrFunction(op);
}

PlannedRewrite heddle::planAsyncCopies(ArrayRef<Operation *> stores,
                                       bool bypassL1) {
  llvm::MapVector<Operation *, int64_t> widths;
  for (Operation *store : stores) {
    if (llvm::Error error = checkHasAsyncCopy(store))
      return error;
    llvm::Expected<int64_t> bytes = ThreadCopy::match(store)->getAsyncBytes();
    if (bytes)
      widths[store] = *bytes;
    else
      emitRemark(store->getLoc(), "this copy goes through registers: " +
                                      toString(bytes.takeError()));
  }
  return [=](RewriterBase &rewriter) {
    llvm::SetVector<Block *> blocks;
    DenseSet<Operation *> made;
    for (auto [store, bytes] : widths) {
      blocks.insert(store->getBlock());
      makeAsync(rewriter, store, bytes, bypassL1, made);
    }
    for (Block *block : blocks)
      placeWaits(*block, made);
    return SmallVector<Operation *>();
  };
}
