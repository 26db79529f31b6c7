//===- Interleave.cpp - Memory instructions between MFMAs -----------------===//
//
// The ops are put in the order wanted, and pinned there. sched_group_barrier
// would say it more briefly, but LLVM follows such a pattern only loosely.
//
//===----------------------------------------------------------------------===//

#include "Amd/Emit/Interleave.h"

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
  /// The same, with barriers between `parts` of the products and their reads.
  void separate(int64_t parts);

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
  // The next slice's reads go among the first half of this one's products, so
  // that one wait, with nothing left to wait for, serves them all.
  for (ArrayRef<Operation *> rest = products; !rest.empty();) {
    ArrayRef<Operation *> slice = rest.take_front(ahead);
    if (slice.begin() != products.begin() && !reads.empty() &&
        b.getChip().isCdna())
      amdgpu::MemoryCounterWaitOp::create(
          b, nullptr, nullptr, b.getI32IntegerAttr(0), nullptr, nullptr);
    rest = rest.drop_front(slice.size());
    reads.clear();
    for (Operation *product : rest.take_front(ahead))
      findReads(product, reads);
    ArrayRef<Operation *> due = reads;
    size_t each = llvm::divideCeil(2 * reads.size(), slice.size());
    for (Operation *product : slice) {
      pin();
      place(product);
      pin();
      for (Operation *read : due.take_front(each))
        place(read);
      due = due.drop_front(std::min(each, due.size()));
    }
  }
  for (Operation *op : ops)
    place(op);
}

/// The fences keep LLVM from moving anything across it, and MLIR from taking it
/// for the barrier next to it.
static void endPhase(ThreadBuilder &b) {
  ROCDL::SchedBarrier::create(b, 0);
  b.barrier();
  ROCDL::SchedBarrier::create(b, 0);
}

void Stretch::separate(int64_t parts) {
  auto products = llvm::filter_to_vector(ops, isProduct);
  size_t each = llvm::divideCeil(products.size(), parts);
  for (Operation *op : ops)
    if (isLoad(op) && !readsShared(op))
      place(op);
  for (ArrayRef<Operation *> rest = products; !rest.empty();) {
    ArrayRef<Operation *> part = rest.take_front(each);
    rest = rest.drop_front(part.size());
    SmallVector<Operation *> reads;
    for (Operation *product : part)
      findReads(product, reads);
    for (Operation *read : reads)
      place(read);
    endPhase(b);
    ROCDL::SetPrioOp::create(b, 1);
    for (Operation *product : part)
      place(product);
    ROCDL::SetPrioOp::create(b, 0);
    if (!rest.empty())
      endPhase(b);
    else
      ROCDL::SchedBarrier::create(b, 0);
  }
  for (Operation *op : ops)
    place(op);
}

/// If a body starts by writing what the iteration before has loaded, it needs
/// all of those loads. One wait then stands for the several that LLVM would
/// add.
static void waitForLoadsOnce(ThreadBuilder &b, Block &body) {
  auto first = llvm::find_if(body, [](Operation &op) {
    return isLoad(&op) || isa<vector::StoreOp>(op);
  });
  if (first == body.end() || isLoad(&*first) || !b.getChip().isCdna() ||
      !body.getOps<amdgpu::GatherToLDSOp>().empty())
    return;
  b.setInsertionPoint(&*first);
  amdgpu::MemoryCounterWaitOp::create(b, b.getI32IntegerAttr(0), nullptr,
                                      nullptr, nullptr, nullptr);
}

/// Gives `order` each stretch of `body`, with the builder at its end.
static void orderStretches(ThreadBuilder &b, Block &body,
                           function_ref<void(Stretch)> order) {
  waitForLoadsOnce(b, body);
  SmallVector<Operation *> ops;
  for (Operation &op : body) {
    if (&op != &body.back() && !op.getNumRegions() &&
        (isLoad(&op) || isMemoryEffectFree(&op))) {
      ops.push_back(&op);
      continue;
    }
    b.setInsertionPoint(&op);
    if (llvm::any_of(ops, isProduct))
      order(Stretch(b, ops));
    ops.clear();
  }
}

void heddle::interleave(ThreadBuilder &b, Block &body, int64_t slices) {
  OpBuilder::InsertionGuard guard(b);
  orderStretches(b, body, [&](Stretch stretch) { stretch.reorder(slices); });
}

static bool isBarrier(Operation *op) {
  return isa<amdgpu::LDSBarrierOp, gpu::BarrierOp, ROCDL::SBarrierOp>(op);
}

/// Whether the phase of a loop that `barrier` ends only computes.
static bool endsQuietPhase(Operation *barrier) {
  Operation *op = barrier;
  do
    op = op->getPrevNode() ? op->getPrevNode() : &op->getBlock()->back();
  while (isa<ROCDL::SchedBarrier, ROCDL::SetPrioOp>(op) ||
         isMemoryEffectFree(op));
  return isBarrier(op) && op != barrier;
}

void heddle::stagger(ThreadBuilder &b, scf::ForOp loop, int64_t parts) {
  Block &body = *loop.getBody();
  auto needed =
      llvm::filter_to_vector(llvm::make_pointer_range(body), isBarrier);
  orderStretches(b, body, [&](Stretch stretch) { stretch.separate(parts); });
  // Neighbouring phases now run at once. So what a barrier is to keep apart
  // needs a whole phase in between.
  for (Operation *barrier : needed) {
    b.setInsertionPointAfter(barrier);
    if (endsQuietPhase(barrier))
      ROCDL::SchedBarrier::create(b, 0);
    else
      endPhase(b);
  }

  auto holdBack = [&](arith::CmpIPredicate half) {
    Value waits = arith::CmpIOp::create(b, half, b.getWarp(),
                                        b.getI32(b.getScopeWarps() / 2));
    b.when(waits, nullptr, [&] {
      b.barrier();
      return Value();
    });
  };
  b.setInsertionPoint(loop);
  holdBack(arith::CmpIPredicate::uge);
  b.setInsertionPointAfter(loop);
  holdBack(arith::CmpIPredicate::ult);
}
