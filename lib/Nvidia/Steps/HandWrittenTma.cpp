//===- HandWrittenTma.cpp - TMA in a hand-written kernel ------------------===//
//
// A copy stands for work that the block does once, between two barriers. Each
// run of loads is one phase of the kernel's one mbarrier, which every thread
// waits for; so each can keep the parity for itself.
//
//===----------------------------------------------------------------------===//

#include "Nvidia/Emit/EmitTma.h"
#include "Nvidia/Emit/Mbarriers.h"
#include "Nvidia/Steps/Steps.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "Threads/HandWritten/Accesses.h"
#include "Threads/HandWritten/BlockCopy.h"
#include "Threads/HandWritten/Outline.h"
#include "Threads/HandWritten/Rings.h"
#include "Threads/HandWritten/ThreadScope.h"
#include "Threads/HandWritten/Variables.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace heddle;

static constexpr auto kBlock = ThreadScope::Block;

namespace {

/// Rewrites the copies of one kernel.
class TensorCopier {
public:
  TensorCopier(RewriterBase &rewriter, Operation *kernel,
               int64_t promotionBytes)
      : rewriter(rewriter), kernel(kernel), promotionBytes(promotionBytes),
        b(kernel->getLoc(), kernel->getContext()) {}

  void rewrite(ArrayRef<Operation *> copies);

private:
  Value getI32(int64_t number) {
    return arith::ConstantIntOp::create(b, number, 32);
  }
  Value getMap(const BlockCopy &copy, ArrayRef<int64_t> position);
  Value getAddress(Value memref, int64_t bytes, unsigned space);
  void createMbarrier();
  void fence() {
    NVVM::FenceProxyOp::create(b, NVVM::ProxyKind::async, nullptr);
  }
  void emitBoxes(const BlockCopy &copy);
  void emitRun(ArrayRef<Operation *> run);

  RewriterBase &rewriter;
  Operation *kernel;
  int64_t promotionBytes;
  ImplicitLocOpBuilder b;
  /// The parity is in memory of the thread's own, which LLVM keeps in a
  /// register.
  Value mbarrier, parity;
  DenseMap<std::pair<Value, Attribute>, Value> maps;
};

} // namespace

/// `known` maps the kernel's arguments to the host's values.
static Value computeOnHost(ImplicitLocOpBuilder &host, Value value,
                           Operation *kernel, IRMapping &known) {
  if (known.contains(value) ||
      !kernel->isAncestor(value.getParentBlock()->getParentOp()))
    return known.lookupOrDefault(value);
  for (Value operand : value.getDefiningOp()->getOperands())
    computeOnHost(host, operand, kernel, known);
  host.clone(*value.getDefiningOp(), known);
  return known.lookup(value);
}

/// The map for the box at `position` in the tile.
Value TensorCopier::getMap(const BlockCopy &copy, ArrayRef<int64_t> position) {
  SmallVector<int64_t> box(copy.origin.size(), 1);
  for (auto [dim, side, size, start] :
       llvm::zip(copy.dims, copy.box, copy.tile.getType().getShape(), position))
    box[dim] = std::min(side, size - start);
  Value &map = maps[{copy.tensor, b.getDenseI64ArrayAttr(box)}];
  auto buildBefore = [&](Operation *launch, IRMapping known) {
    ImplicitLocOpBuilder host(b.getLoc(), launch);
    Value tensor = computeOnHost(host, copy.tensor, kernel, known);
    auto sides = llvm::map_to_vector(box, [&](int64_t side) -> Value {
      return arith::ConstantIndexOp::create(host, side);
    });
    return TensorMapCall::describe(host, tensor, sides, 0, promotionBytes)
        .create(host);
  };
  auto function = dyn_cast<gpu::GPUFuncOp>(kernel);
  if (map || !function)
    return map = map ? map : buildBefore(kernel, {});
  for (gpu::LaunchFuncOp launch : findLaunches(function)) {
    IRMapping known;
    known.map(function.getArguments(), launch.getKernelOperands());
    launch.getKernelOperandsMutable().append(buildBefore(launch, known));
  }
  unsigned number = function.getNumArguments();
  (void)function.insertArgument(number, b.getType<LLVM::LLVMPointerType>(),
                                nullptr, b.getLoc());
  markAsTensorMap(function, number);
  return map = function.getArgument(number);
}

Value TensorCopier::getAddress(Value memref, int64_t bytes, unsigned space) {
  auto getIndex = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(b, number);
  };
  Value offset = b.createOrFold<arith::MulIOp>(
      memref::ExtractStridedMetadataOp::create(b, memref).getOffset(),
      getIndex(getByteWidth(getElementTypeOrSelf(memref))));
  Value address = b.createOrFold<arith::AddIOp>(
      memref::ExtractAlignedPointerAsIndexOp::create(b, memref),
      b.createOrFold<arith::AddIOp>(offset, getIndex(bytes)));
  return LLVM::IntToPtrOp::create(
      b, b.getType<LLVM::LLVMPointerType>(space),
      arith::IndexCastUIOp::create(b, b.getI32Type(), address).getResult());
}

void TensorCopier::createMbarrier() {
  OpBuilder::InsertionGuard guard(b);
  Value variable =
      createSharedVariable(rewriter, kernel,
                           MemRefType::get(1, b.getI64Type(), AffineMap(),
                                           b.getAttr<gpu::AddressSpaceAttr>(
                                               gpu::AddressSpace::Workgroup)),
                           MbarrierGroup::kMbarrierBytes);
  b.setInsertionPointAfterValue(variable);
  mbarrier = getAddress(variable, 0, ThreadBuilder::kSharedSpace);
  parity = memref::AllocaOp::create(b, MemRefType::get({}, b.getI32Type()));
  memref::StoreOp::create(b, getI32(0), parity);
  // The fence and the barrier before the first load publish it.
  b.setInsertionPointToStart(emitLeaderBranch(b, kBlock));
  NVVM::MBarrierInitOp::create(b, mbarrier, getI32(1), Value());
}

void TensorCopier::emitBoxes(const BlockCopy &copy) {

  MemRefType type = copy.tile.getType();
  SmallVector<Value> origin;
  for (ArrayRef<OpFoldResult> terms : copy.origin) {
    Value sum = arith::ConstantIndexOp::create(b, 0);
    for (OpFoldResult term : terms)
      sum = b.createOrFold<arith::AddIOp>(
          getValueOrCreateConstantIndexOp(b, b.getLoc(), term), sum);
    origin.push_back(b.createOrFold<arith::IndexCastOp>(b.getI32Type(), sum));
  }
  SmallVector<int64_t> covered;
  for (auto [size, side] : llvm::zip(type.getShape(), copy.box))
    covered.push_back(llvm::divideCeilSigned(size, side) * side);
  for (SmallVector<int64_t> position :
       StaticTileOffsetRange(covered, copy.box)) {
    Value map = getMap(copy, position);
    SmallVector<Value> coordinates = origin;
    for (auto [dim, step] : llvm::zip(copy.dims, position))
      coordinates[dim] =
          b.createOrFold<arith::AddIOp>(origin[dim], getI32(step));
    std::ranges::reverse(coordinates);
    Value address = getAddress(
        copy.tile,
        linearize(position, type.getStridesAndOffset().first) *
            getByteWidth(type.getElementType()),
        copy.isStore
            ? ThreadBuilder::kSharedSpace
            : getTensorLoadSpace(llvm::cantFail(getTmaTarget(kernel))));
    if (copy.isStore)
      NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp::create(
          b, map, address, coordinates, Value(), NVVM::TMAStoreMode::TILE,
          Value());
    else
      createTensorLoad(b, address, map, coordinates, mbarrier);
  }
}

/// The copies of `run` go one way, and are independent.
void TensorCopier::emitRun(ArrayRef<Operation *> run) {
  auto copies = llvm::map_to_vector(run, [](Operation *op) {
    return llvm::cantFail(BlockCopy::analyze(op));
  });
  bool stores = copies.front().isStore;
  b.setLoc(run.front()->getLoc());
  b.setInsertionPoint(run.back());
  if (!stores && !mbarrier)
    createMbarrier();
  fence();
  emitScopeBarrier(b, kBlock);
  b.setInsertionPointToStart(emitLeaderBranch(b, kBlock));
  if (!stores) {
    int64_t bytes = 0;
    for (const BlockCopy &copy : copies)
      bytes += getBytes(copy.tile.getType());
    NVVM::MBarrierArriveExpectTxOp::create(
        b, b.getI64Type(), mbarrier, getI32(bytes), NVVM::MemScopeKind::CTA,
        /*relaxed=*/false, Value());
  }
  for (auto [op, copy] : llvm::zip(run, copies)) {
    b.setLoc(op->getLoc());
    emitBoxes(copy);
  }
  if (stores) {
    NVVM::CpAsyncBulkCommitGroupOp::create(b);
    NVVM::CpAsyncBulkWaitGroupOp::create(b, 0, UnitAttr());
    b.setInsertionPoint(run.back());
    emitScopeBarrier(b, kBlock);
  } else {
    b.setInsertionPoint(run.back());
    Value phase = memref::LoadOp::create(b, parity);
    waitForMbarrier(b, mbarrier, phase);
    memref::StoreOp::create(b, arith::XOrIOp::create(b, phase, getI32(1)),
                            parity);
  }
  for (Operation *op : run)
    rewriter.eraseOp(op);
}

/// Whether `next` can be in flight together with all of `run`.
static bool canJoin(ArrayRef<Operation *> run, Operation *next) {
  auto isStore = [](Operation *op) {
    return getDeclaredMemory(op->getOperand(0).getType()) == MemoryKind::Shared;
  };
  Operation *op = run.back()->getNextNode();
  while (op && isMemoryEffectFree(op))
    op = op->getNextNode();
  Access write{next, next->getOperand(1), true};
  return op == next && isStore(next) == isStore(run.back()) &&
         llvm::none_of(run, [&](Operation *other) {
           return Effects(other).findConflict(write);
         });
}

void TensorCopier::rewrite(ArrayRef<Operation *> copies) {
  constexpr int64_t kTensorAlignment = 16;
  for (Operation *op : copies) {
    alignBuffers(rewriter, llvm::cantFail(BlockCopy::analyze(op)).tile,
                 BlockCopy::kBoxAlignment);
    alignBuffers(rewriter, llvm::cantFail(BlockCopy::analyze(op)).tensor,
                 kTensorAlignment);
  }
  while (!copies.empty()) {
    size_t count = 1;
    while (count < copies.size() &&
           canJoin(copies.take_front(count), copies[count]))
      ++count;
    emitRun(copies.take_front(count));
    copies = copies.drop_front(count);
  }
  eraseDeadOps(rewriter, kernel);
  if (auto launch = dyn_cast<gpu::LaunchOp>(kernel))
    outlineLaunch(rewriter, launch);
}

bool heddle::isBlockCopy(Operation *op) {
  return BlockCopy::getEnds(op) && getHandWrittenKernel(op);
}

static llvm::Error checkCopy(Operation *op, const Chip &chip) {
  if (llvm::Error error = BlockCopy::analyze(op).takeError())
    return error;
  if (getThreadScope(op, chip) != kBlock)
    return refuseDivergence(
        op, "copy",
        "one thread issues a TMA copy, and the whole block waits for it");
  auto function = dyn_cast<gpu::GPUFuncOp>(getHandWrittenKernel(op));
  if (function && findLaunches(function).empty())
    return refuse(op, "nothing launches this kernel, so no host code can make "
                      "its tensor map");
  if (!function && !op->getParentOfType<FunctionOpInterface>())
    return refuse(op, "this launch is in no function");
  return llvm::Error::success();
}

PlannedRewrite heddle::planTensorCopies(ArrayRef<Operation *> copies,
                                        TmaOptions options) {
  llvm::MapVector<Operation *, DenseSet<Operation *>> byKernel;
  for (Operation *op : copies) {
    llvm::Expected<const Chip &> chip = getTmaTarget(op);
    if (!chip)
      return chip.takeError();
    if (llvm::Error error = checkCopy(op, *chip)) {
      if (!options.skipsObstacles)
        return error;
      emitRemark(op->getLoc(),
                 "left as it is: " +
                     toDiagnostic(std::move(error), op->getLoc()).str());
      continue;
    }
    byKernel[getHandWrittenKernel(op)].insert(op);
  }
  return [=](RewriterBase &rewriter) {
    for (const auto &entry : byKernel) {
      SmallVector<Operation *> ordered;
      entry.first->walk([&](Operation *op) {
        if (entry.second.contains(op))
          ordered.push_back(op);
      });
      keepTarget(entry.first, llvm::cantFail(getTmaTarget(entry.first)));
      TensorCopier(rewriter, entry.first, options.promotionBytes)
          .rewrite(ordered);
    }
    return SmallVector<Operation *>();
  };
}
