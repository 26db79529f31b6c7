//===- Interleave.cpp - Memory instructions between MFMAs -----------------===//
//
// The ops are put in the order wanted, and pinned there. sched_group_barrier
// would say it more briefly, but LLVM follows such a pattern only loosely.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Distribute/Interleave.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace heddle;

static bool isProduct(Operation *op) {
  return isa<amdgpu::MFMAOp, amdgpu::ScaledMFMAOp, amdgpu::SparseMFMAOp,
             amdgpu::WMMAOp>(op);
}

static bool isLoad(Operation *op) {
  return isa<vector::LoadOp, memref::LoadOp, amdgpu::TransposeLoadOp,
             amdgpu::GatherToLDSOp>(op);
}

static bool readsShared(Operation *op) {
  return isLoad(op) && gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(
                           cast<MemRefType>(op->getOperand(0).getType()));
}

namespace {
/// Ops with no barrier, wait or store among them, which may take any order.
class Stretch {
public:
  Stretch(ThreadBuilder &b, ArrayRef<Operation *> ops)
      : b(b), ops(ops), unplaced(llvm::from_range, ops) {}

  /// Moves all of the ops to the insertion point.
  void reorder(int64_t slices);

private:
  /// Moves `op` there, after whatever it still needs.
  void place(Operation *op);
  /// Adds the reads of shared memory that `op` is the first to need.
  void findReads(Operation *op, SmallVectorImpl<Operation *> &reads);
  void pin();

  ThreadBuilder &b;
  ArrayRef<Operation *> ops;
  DenseSet<Operation *> unplaced, searched;
};
} // namespace

void Stretch::place(Operation *op) {
  if (!unplaced.erase(op))
    return;
  for (Value operand : op->getOperands())
    place(operand.getDefiningOp());
  op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
}

void Stretch::findReads(Operation *op, SmallVectorImpl<Operation *> &reads) {
  if (!unplaced.contains(op) || !searched.insert(op).second)
    return;
  if (readsShared(op))
    reads.push_back(op);
  for (Value operand : op->getOperands())
    findReads(operand.getDefiningOp(), reads);
}

void Stretch::pin() {
  // Scalar and vector arithmetic may still cross.
  constexpr uint32_t kValu = 0x2, kSalu = 0x4;
  ROCDL::SchedBarrier::create(b, kValu | kSalu);
}

void Stretch::reorder(int64_t slices) {
  auto products = llvm::filter_to_vector(ops, isProduct);
  if (products.empty())
    return;
  size_t ahead = llvm::divideCeil(products.size(), slices);
  // Global loads issue among the first reads, and then have all of the products
  // to overlap. They keep their order, which wait counts rely on.
  auto loads = llvm::filter_to_vector(
      ops, [](Operation *op) { return isLoad(op) && !readsShared(op); });
  SmallVector<Operation *> reads;
  for (Operation *product : ArrayRef(products).take_front(ahead))
    findReads(product, reads);
  for (auto [read, load] : llvm::zip_longest(reads, loads)) {
    place(read.value_or(nullptr));
    pin();
    place(load.value_or(nullptr));
    pin();
  }
  for (auto [index, product] : llvm::enumerate(products)) {
    pin();
    place(product);
    pin();
    reads.clear();
    if (index + ahead < products.size())
      findReads(products[index + ahead], reads);
    for (Operation *read : reads)
      place(read);
  }
  for (Operation *op : ops)
    place(op);
}

void heddle::interleave(ThreadBuilder &b, Block &body, int64_t slices) {
  OpBuilder::InsertionGuard guard(b);
  SmallVector<Operation *> ops;
  for (Operation &op : body) {
    if (&op != &body.back() && !op.getNumRegions() &&
        (isLoad(&op) || isMemoryEffectFree(&op))) {
      ops.push_back(&op);
      continue;
    }
    b.setInsertionPoint(&op);
    Stretch(b, ops).reorder(slices);
    ops.clear();
  }
}
