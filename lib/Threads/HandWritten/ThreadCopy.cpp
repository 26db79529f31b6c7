//===- ThreadCopy.cpp - A thread's copy to shared memory ------------------===//

#include "Threads/HandWritten/ThreadCopy.h"
#include "Analysis/Divisibility.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::formatv;

template <typename Op>
static Transfer describeTransfer(Op op, bool writes, Value padding) {
  return {op,
          op.getVector(),
          op.getBase(),
          op.getIndices(),
          writes,
          op.getMask(),
          padding,
          op.getPermutationMap().isMinorIdentity(),
          op.getInBoundsValues()};
}

std::optional<Transfer> Transfer::match(Operation *op) {
  if (!op)
    return std::nullopt;
  auto transfer =
      TypeSwitch<Operation *, std::optional<Transfer>>(op)
          .Case<memref::LoadOp, vector::LoadOp>([&](auto load) {
            return Transfer{op, load, op->getOperand(0), load.getIndices(),
                            false};
          })
          .Case<memref::StoreOp, vector::StoreOp>([&](auto store) {
            return Transfer{op, op->getOperand(0), op->getOperand(1),
                            store.getIndices(), true};
          })
          .Case([&](vector::MaskedLoadOp load) {
            return Transfer{
                op,    load,           load.getBase(),    load.getIndices(),
                false, load.getMask(), load.getPassThru()};
          })
          .Case([&](vector::MaskedStoreOp store) {
            return Transfer{op,
                            store.getValueToStore(),
                            store.getBase(),
                            store.getIndices(),
                            true,
                            store.getMask()};
          })
          .Case([](vector::TransferReadOp read) {
            return describeTransfer(read, false, read.getPadding());
          })
          .Case([](vector::TransferWriteOp write) {
            return describeTransfer(write, true, Value());
          })
          .Default([](Operation *) { return std::nullopt; });
  if (!transfer || !isa<MemRefType>(transfer->memref.getType()))
    return std::nullopt;
  if (auto masking = dyn_cast<vector::MaskOp>(op->getParentOp()))
    transfer->mask = masking.getMask();
  if (transfer->isMinorIdentity && transfer->mayLeaveBounds()) {
    RangeEvaluator ranges(op);
    size_t rank = transfer->inBounds.size();
    for (auto [isInBounds, extent, index, size] :
         llvm::zip(transfer->inBounds, transfer->getShape(),
                   transfer->indices.take_back(rank),
                   cast<MemRefType>(transfer->memref.getType())
                       .getShape()
                       .take_back(rank)))
      isInBounds |= size >= extent && ranges.get(index).max <= size - extent;
  }
  return transfer;
}

SmallVector<int64_t> Transfer::getShape() const {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector && vector.getRank() ? SmallVector<int64_t>(vector.getShape())
                                    : SmallVector<int64_t>{1};
}

std::optional<BoxMask> BoxMask::match(Value mask) {
  Builder b(mask.getContext());
  if (auto box = mask.getDefiningOp<vector::CreateMaskOp>())
    return BoxMask{getAsOpFoldResult(box.getOperands())};
  if (auto box = mask.getDefiningOp<vector::ConstantMaskOp>())
    return BoxMask{
        getAsIndexOpFoldResult(b.getContext(), box.getMaskDimSizes())};
  if (SplatElementsAttr all; matchPattern(mask, m_Constant(&all))) {
    BoxMask box;
    for (int64_t size : all.getType().getShape())
      box.sizes.push_back(b.getIndexAttr(all.getSplatValue<bool>() ? size : 0));
    return box;
  }
  if (DenseIntElementsAttr bits;
      matchPattern(mask, m_Constant(&bits)) && bits.getType().getRank() == 1 &&
      std::ranges::is_sorted(llvm::to_vector(bits.getValues<bool>()),
                             std::greater()))
    return BoxMask{{b.getIndexAttr(llvm::count(bits.getValues<bool>(), true))}};
  auto slice = mask.getDefiningOp<vector::ExtractOp>();
  std::optional<BoxMask> box = slice ? match(slice.getSource()) : std::nullopt;
  if (box)
    for (OpFoldResult position : slice.getMixedPosition()) {
      box->slices.emplace_back(position, box->sizes.front());
      box->sizes.erase(box->sizes.begin());
    }
  return box;
}

std::optional<ThreadCopy> ThreadCopy::match(Operation *op) {
  std::optional<Transfer> store = Transfer::match(op);
  if (!store || !store->writes ||
      getDeclaredMemory(store->memref.getType()) != MemoryKind::Shared)
    return std::nullopt;
  Operation *source = store->value.getDefiningOp();
  auto masking = dyn_cast_if_present<vector::MaskOp>(source);
  std::optional<Transfer> load =
      Transfer::match(masking ? masking.getMaskableOp() : source);
  if (!load)
    return std::nullopt;
  return ThreadCopy{*load, *store};
}

/// Whether the hardware's fill, which is all zero bits, may stand for it.
static bool isZeroFill(Value padding) {
  if (auto splat = padding.getDefiningOp<vector::BroadcastOp>())
    return isZeroFill(splat.getSource());
  return matchPattern(padding, m_Zero()) ||
         matchPattern(padding, m_PosZeroFloat()) ||
         padding.getDefiningOp<ub::PoisonOp>();
}

static Error checkForm(const Transfer &load, const Transfer &store) {
  Operation *op = store.op;
  MemoryKind source = getMemory(load.memref, load.op);
  if (source != MemoryKind::Global)
    return refuse(op,
                  formatv("its source is {0}, and cp.async reads global memory",
                          source == MemoryKind::Shared ? "shared memory"
                          : source == MemoryKind::Private
                              ? "the thread's own memory"
                              : "in an unknown address space"));
  for (const Transfer *side : {&load, &store}) {
    auto type = cast<MemRefType>(side->memref.getType());
    auto vector = dyn_cast<VectorType>(side->value.getType());
    Type element = type.getElementType();
    if (!element.isIntOrFloat() || !fillsItsBytes(element) ||
        (vector && (vector.isScalable() || !vector.getRank())))
      return refuse(
          op, formatv("cp.async does not move {0}", side->value.getType()));
    if (!side->isMinorIdentity || !type.getRank() || !type.isStrided() ||
        !type.isLastDimUnitStride() ||
        std::ssize(side->getShape()) > type.getRank())
      return refuse(
          op, formatv("its elements are not known to be adjacent in the {0}",
                      side->writes ? "destination" : "source"));
  }
  if (store.mask || store.mayLeaveBounds())
    return refuse(op, "its store is masked or may be out of bounds, and "
                      "cp.async always writes all of its bytes");
  if (load.mask && !BoxMask::match(load.mask))
    return refuse(op, "its mask may have gaps, and cp.async reads a prefix");
  if ((load.mask || load.mayLeaveBounds()) && !isZeroFill(load.padding))
    return refuse(op, "its padding is not known to be zero, which is what "
                      "cp.async fills in");
  return Error::success();
}

/// The source must still hold, at the store, what the load saw.
static Error checkSourceIsKept(const Transfer &load, const Transfer &store) {
  Access read = getAccesses(load.op)->front();
  Operation *first = store.value.getDefiningOp();
  Operation *last = first->getBlock()->findAncestorOpInBlock(*store.op);
  SmallVector<Operation *> between;
  for (Operation *op = first; last && op != last;)
    between.push_back(op = op->getNextNode());
  // Past a barrier, any thread may be running any part of the kernel.
  if (!last ||
      llvm::any_of(between, [](Operation *op) { return Effects(op).meeting; }))
    between = {getKernelOrFunction(store.op)};
  for (Operation *op : between) {
    Effects effects(op);
    if (!effects.meeting && op->getBlock() == first->getBlock())
      llvm::erase_if(effects.accesses, [&](const Access &other) {
        return areApartInThread(other, read);
      });
    const Access *write = effects.findConflict(read);
    if (Operation *rival = write ? write->op : effects.unknown)
      return refuse(store.op, formatv("'{0}' may overwrite its source between "
                                      "the load and the store",
                                      rival->getName()));
  }
  return Error::success();
}

static int64_t getRowAlignment(const Transfer &side) {
  int64_t least = std::min(getAttainableAlignment(side.memref),
                           getOffsetAlignment(side.memref, side.indices));
  // The user's own promise counts too.
  if (auto stated = side.op->getAttrOfType<IntegerAttr>("alignment"))
    least = std::max(least, stated.getInt());
  SmallVector<int64_t> shape = side.getShape();
  size_t firstDim = side.indices.size() - shape.size();
  for (auto [dim, size] : llvm::enumerate(ArrayRef(shape).drop_back()))
    if (size > 1)
      least = std::min(least, getPitchAlignment(side.memref, firstDim + dim));
  return least;
}

llvm::Expected<int64_t> ThreadCopy::getAsyncBytes() const {
  constexpr int64_t kLeastBytes = 4, kMostBytes = 16, kMostPieces = 256;
  if (Error error = checkForm(load, store))
    return error;
  SmallVector<int64_t> shape = load.getShape();
  int64_t elementBytes = getByteWidth(getElementTypeOrSelf(load.memref));
  int64_t least = std::max(kLeastBytes, elementBytes);
  int64_t bytes = std::gcd(shape.back() * elementBytes, kMostBytes);
  if (bytes < least)
    return refuse(store.op,
                  formatv("it moves {0} bytes at a time, and cp.async "
                          "moves 4, 8 or 16",
                          shape.back() * elementBytes));
  for (const Transfer *side : {&load, &store}) {
    bytes = std::min(bytes, getRowAlignment(*side));
    if (bytes < least)
      return refuse(
          store.op,
          formatv("its {0} is known to be aligned to only {1} byte{2}, "
                  "and cp.async needs {3}",
                  side->writes ? "destination" : "source", bytes,
                  bytes == 1 ? "" : "s", least));
  }
  if (llvm::product_of(shape) * elementBytes > kMostPieces * bytes)
    return refuse(store.op,
                  formatv("it would take over {0} instructions", kMostPieces));
  if (Error error = checkSourceIsKept(load, store))
    return error;
  return bytes;
}
