//===- BlockCopy.cpp - A block's copy, as TMA would make it ---------------===//

#include "Threads/HandWritten/BlockCopy.h"
#include "Analysis/Divisibility.h"
#include "Analysis/Origins.h"
#include "Layout/Boxes.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::formatv;

/// What TMA's global addresses, pitches and rows are multiples of.
static constexpr int64_t kUnitBytes = 16;

bool heddle::isKnownToHost(Value value, Operation *kernel, unsigned depth) {
  constexpr unsigned kMaxDepth = 8;
  if (!kernel->isAncestor(value.getParentBlock()->getParentOp()))
    return true;
  if (auto argument = dyn_cast<BlockArgument>(value))
    return isa<gpu::GPUFuncOp>(kernel) && !isAttribution(value) &&
           argument.getOwner() == &kernel->getRegion(0).front();
  Operation *op = value.getDefiningOp();
  // A global in a kernel is the device's own copy.
  return depth < kMaxDepth && isPure(op) && !op->getNumRegions() &&
         !isa<memref::GetGlobalOp>(op) &&
         llvm::is_contained({"arith", "affine", "memref"},
                            op->getName().getDialectNamespace()) &&
         llvm::all_of(
             op->getOperands(),
             [&](Value operand) {
               return isKnownToHost(operand, kernel, depth + 1);
             });
}

std::optional<std::pair<Value, Value>> BlockCopy::getEnds(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!isa<memref::CopyOp, linalg::CopyOp>(op) &&
      (!generic || !linalg::isaCopyOpInterface(generic)))
    return std::nullopt;
  if (op->getNumOperands() != 2)
    return std::nullopt;
  return std::pair(op->getOperand(0), op->getOperand(1));
}

static Error checkTypes(Operation *op, Type from, Type to) {
  auto source = dyn_cast<MemRefType>(from), target = dyn_cast<MemRefType>(to);
  if (!source || !target || !source.isStrided() || !target.isStrided() ||
      !source.getRank())
    return refuse(op, "TMA copies between strided memrefs of rank 1 or more");
  Type element = source.getElementType();
  if (element != target.getElementType())
    return refuse(
        op, formatv("this copy converts {0} to {1}, and TMA only moves bytes",
                    element, target.getElementType()));
  if (!element.isIntOrIndexOrFloat() || !fillsItsBytes(element) ||
      getByteWidth(element) > 8)
    return refuse(op, formatv("TMA has no elements like {0}", element));
  if (!source.hasStaticShape() || !target.hasStaticShape() ||
      !source.getNumElements())
    return refuse(op, "TMA moves boxes of a fixed size, and this copy's is "
                      "dynamic or empty");
  return Error::success();
}

/// Follows the window back to a memref that the host has.
static Error findTensor(Operation *op, Value window, BlockCopy &copy) {
  Operation *kernel = getHandWrittenKernel(op);
  copy.dims = llvm::to_vector(llvm::seq(copy.tile.getType().getRank()));
  copy.origin.resize(copy.dims.size());
  // A window made in the kernel is folded even if the host could make it, so
  // that windows of one tensor can share a map.
  while (Operation *view = window.getDefiningOp()) {
    auto slice = dyn_cast<memref::SubViewOp>(view);
    if (!kernel->isAncestor(view) ||
        (slice ? !slice.hasUnitStride()
               : !isa<memref::CastOp>(view) ||
                     !isa<MemRefType>(view->getOperand(0).getType())))
      break;
    window = view->getOperand(0);
    if (!slice)
      continue;
    llvm::SmallBitVector dropped = slice.getDroppedDims();
    for (auto [dim, offset] : llvm::enumerate(slice.getMixedOffsets())) {
      if (dropped[dim]) {
        copy.origin.insert(copy.origin.begin() + dim,
                           SmallVector<OpFoldResult, 2>());
        for (int64_t &own : copy.dims)
          own += own >= static_cast<int64_t>(dim);
      }
      copy.origin[dim].push_back(offset);
    }
  }
  if (!isKnownToHost(window, kernel))
    return refuse(op, "the host cannot describe this copy's tensor",
                  {"in the kernel, take its window by subviews of stride 1"});
  copy.tensor = cast<TypedValue<MemRefType>>(window);
  return Error::success();
}

static Error checkTensor(Operation *op, const BlockCopy &copy) {
  MemRefType type = copy.tensor.getType();
  if (type.getRank() > TensorMapCall::kMaxRank)
    return refuse(
        op, formatv("this copy's tensor has {0} dimensions, and TMA takes {1}",
                    type.getRank(), TensorMapCall::kMaxRank));
  if (!type.isStrided() || !type.isLastDimUnitStride() ||
      copy.dims.back() != type.getRank() - 1)
    return refuse(
        op,
        "the elements of a row are not known to be adjacent in global memory");
  int64_t bytes = getByteWidth(type.getElementType());
  int64_t alignment = std::min(getAttainableAlignment(copy.tensor),
                               getOffsetAlignment(copy.tensor));
  for (OpFoldResult term : copy.origin.back()) {
    std::optional<int64_t> constant = getConstantIntValue(term);
    alignment = std::gcd(
        alignment, bytes * (constant ? *constant % kMaxAlignment
                                     : getKnownMultiple(cast<Value>(term))));
  }
  for (auto [dim, stride] : llvm::enumerate(type.getStridesAndOffset().first)) {
    constexpr int64_t kMaxPitchBytes = int64_t{1} << 40;
    if (type.getDimSize(dim) > INT32_MAX ||
        (ShapedType::isStatic(stride) &&
         (stride < 0 || stride >= kMaxPitchBytes / bytes)))
      return refuse(
          op, "TMA takes sizes below 2^31, and pitches from 0 to 2^40 bytes");
    if (dim + 1 < copy.origin.size() && type.getDimSize(dim) != 1)
      alignment = std::min(alignment, getPitchAlignment(copy.tensor, dim));
  }
  if (alignment < kUnitBytes)
    return refuse(
        op,
        formatv("this copy's rows are known to be aligned to only {0} "
                "byte{1} in global memory, and TMA needs {2}",
                alignment, alignment == 1 ? "" : "s", kUnitBytes),
        {formatv("a pitch and a first column that are multiples of {0} "
                 "elements would work",
                 kUnitBytes / bytes)});
  return Error::success();
}

/// A box lands in shared memory without gaps, so it takes the tile's last
/// dimensions for as long as they are dense and it has them whole.
static Error chooseBox(Operation *op, BlockCopy &copy) {
  constexpr int64_t kMaxBoxes = 256, kAlignment = BlockCopy::kBoxAlignment;
  MemRefType type = copy.tile.getType();
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  int64_t bytes = getByteWidth(type.getElementType()), volume = 1, boxes = 1;
  int64_t alignment = std::min(getAttainableAlignment(copy.tile),
                               getOffsetAlignment(copy.tile));
  copy.box.assign(type.getRank(), 1);
  for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
    int64_t size = type.getDimSize(dim), &side = copy.box[dim];
    if (boxes == 1 && strides[dim] == volume) {
      side = std::min(size, BoxSplit::kMaxBoxSide);
      while (side > 1 && side < size && side * volume * bytes % kAlignment)
        --side;
    }
    if (side < size)
      alignment = std::gcd(alignment, side * getPitchAlignment(copy.tile, dim));
    volume *= side;
    boxes *= llvm::divideCeilSigned(size, side);
  }
  if (int64_t row = type.getShape().back() * bytes; row % kUnitBytes)
    return refuse(
        op,
        formatv(
            "this copy's rows have {0} bytes, and TMA's are a multiple of {1}",
            row, kUnitBytes));
  if (alignment < kAlignment || copy.box.back() * bytes % kUnitBytes ||
      llvm::is_contained(strides, ShapedType::kDynamic))
    return refuse(
        op,
        formatv("each box of the tile must start on {0} bytes of "
                "shared memory, and these are known to start on only {1}",
                kAlignment, alignment),
        {"a box has no padding, and at most 256 elements along each side"});
  if (boxes > kMaxBoxes)
    return refuse(op, formatv("this copy would take {0} boxes; the most is {1}",
                              boxes, kMaxBoxes));
  return Error::success();
}

llvm::Expected<BlockCopy> BlockCopy::analyze(Operation *op) {
  auto [from, to] = *getEnds(op);
  if (Error error = checkTypes(op, from.getType(), to.getType()))
    return error;
  BlockCopy copy{getDeclaredMemory(from.getType()) == MemoryKind::Shared};
  Value window = copy.isStore ? to : from;
  copy.tile = cast<TypedValue<MemRefType>>(copy.isStore ? from : to);
  if (getDeclaredMemory(copy.tile.getType()) != MemoryKind::Shared ||
      getMemory(window, op) != MemoryKind::Global)
    return refuse(op,
                  "TMA copies between global and shared memory, and this copy "
                  "is not known to");
  if (Error error = findTensor(op, window, copy))
    return error;
  if (Error error = checkTensor(op, copy))
    return error;
  if (Error error = chooseBox(op, copy))
    return error;
  return copy;
}
