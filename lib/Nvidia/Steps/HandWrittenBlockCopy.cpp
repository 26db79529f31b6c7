//===- HandWrittenBlockCopy.cpp - A memref's copy, by cp.async ------------===//

#include "Analysis/Divisibility.h"
#include "Nvidia/Steps/Steps.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Threads/HandWritten/BlockCopy.h"
#include "Threads/HandWritten/Rings.h"
#include "Threads/HandWritten/Uniformity.h"
#include "Threads/HandWritten/Variables.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

static constexpr int64_t kLeastBytes = 4, kMostBytes = 16;

bool heddle::fillsSharedMemref(Operation *op) {
  return isBlockCopy(op) &&
         getDeclaredMemory(op->getOperand(1).getType()) == MemoryKind::Shared;
}

/// The bytes of each cp.async.
static llvm::Expected<int64_t> chooseBytes(Operation *op, const Chip &chip) {
  auto [from, to] = *BlockCopy::getEnds(op);
  auto source = dyn_cast<MemRefType>(from.getType());
  auto target = cast<MemRefType>(to.getType());
  if (!source || getMemory(from, op) != MemoryKind::Global)
    return refuse(op, "its source is not known to be in global memory");
  Type element = target.getElementType();
  if (source.getElementType() != element || !element.isIntOrFloat() ||
      !fillsItsBytes(element))
    return refuse(op, "it does not just move whole bytes");
  if (!target.hasStaticShape() || !target.getRank() || !target.getNumElements())
    return refuse(op, "its size is dynamic, or it has no rows");
  if (getBytes(target) > chip.sharedBytesPerBlock)
    return refuse(op, "it is larger than the chip's shared memory");
  if (!getBlockSize(getHandWrittenKernel(op)))
    return refuse(op, "the size of this kernel's blocks is not known");
  if (getThreadScope(op, chip) != ThreadScope::Block)
    return refuse(op,
                  "the whole block may not reach it with the same operands");

  int64_t bytes =
      std::gcd(kMostBytes, target.getShape().back() * getByteWidth(element));
  for (Value memref : {from, to}) {
    auto type = cast<MemRefType>(memref.getType());
    if (!type.isStrided() || !type.isLastDimUnitStride())
      return refuse(op, "the elements of a row are not known to be adjacent");
    bytes = std::min(
        {bytes, getAttainableAlignment(memref), getOffsetAlignment(memref)});
    for (int64_t dim : llvm::seq(type.getRank() - 1))
      if (target.getDimSize(dim) != 1)
        bytes = std::min(bytes, getPitchAlignment(memref, dim));
  }
  if (bytes < std::max<int64_t>(kLeastBytes, getByteWidth(element)))
    return refuse(op, formatv("its rows are known to be aligned to only {0} "
                              "byte{1}",
                              bytes, bytes == 1 ? "" : "s"));
  return bytes;
}

/// Neighbouring threads take neighbouring pieces, in as many turns as needed.
static void spreadOverThreads(RewriterBase &rewriter, Operation *op,
                              int64_t bytes, bool bypassL1) {
  // Aligning may replace a memref, so the copy is read again afterwards.
  alignBuffers(rewriter, op->getOperand(0), bytes);
  alignBuffers(rewriter, op->getOperand(1), bytes);
  auto [from, to] = *BlockCopy::getEnds(op);
  auto type = cast<MemRefType>(to.getType());
  BlockSize size = *getBlockSize(getHandWrittenKernel(op));
  int64_t width = bytes / getByteWidth(type.getElementType());
  int64_t total = type.getNumElements(), turn = width * llvm::product_of(size);

  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto getIndex = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(b, number);
  };
  Value first = getIndex(0);
  for (int64_t stride = width; auto [dim, extent] : llvm::enumerate(size))
    if (extent > 1)
      first = b.createOrFold<arith::AddIOp>(
          first,
          b.createOrFold<arith::MulIOp>(
              gpu::ThreadIdOp::create(b, static_cast<gpu::Dimension>(dim)),
              getIndex(std::exchange(stride, stride * extent))));
  gpu::BarrierOp::create(b);
  Type token = b.getType<nvgpu::DeviceAsyncTokenType>();
  for (int64_t start = 0; start < total; start += turn) {
    OpBuilder::InsertionGuard guard(b);
    Value rest = b.createOrFold<arith::AddIOp>(first, getIndex(start));
    if (start + turn > total)
      b.setInsertionPointToStart(
          scf::IfOp::create(b,
                            arith::CmpIOp::create(b, arith::CmpIPredicate::ult,
                                                  rest, getIndex(total)))
              .thenBlock());
    SmallVector<Value> indices(type.getRank());
    for (int64_t dim = type.getRank() - 1; dim > 0; --dim) {
      Value extent = getIndex(type.getDimSize(dim));
      indices[dim] = b.createOrFold<arith::RemUIOp>(rest, extent);
      rest = b.createOrFold<arith::DivUIOp>(rest, extent);
    }
    indices.front() = rest;
    nvgpu::DeviceAsyncCopyOp::create(
        b, token, to, indices, from, indices, b.getIndexAttr(width), Value(),
        bypassL1 && bytes == kMostBytes ? b.getUnitAttr() : nullptr);
  }
  nvgpu::DeviceAsyncWaitOp::create(
      b, nvgpu::DeviceAsyncCreateGroupOp::create(b, token, ValueRange()),
      nullptr);
  gpu::BarrierOp::create(b);
  rewriter.eraseOp(op);
}

PlannedRewrite heddle::planAsyncBlockCopy(Operation *op, bool bypassL1) {
  if (llvm::Error error = checkHasAsyncCopy(op))
    return error;
  llvm::Expected<const Chip &> chip = getTarget(op);
  if (!chip)
    return chip.takeError();
  llvm::Expected<int64_t> bytes = chooseBytes(op, *chip);
  if (!bytes) {
    emitRemark(op->getLoc(), "this copy goes through registers: " +
                                 toString(bytes.takeError()));
    return keep(op);
  }
  return [=, bytes = *bytes](RewriterBase &rewriter) {
    spreadOverThreads(rewriter, op, bytes, bypassL1);
    return SmallVector<Operation *>();
  };
}
