//===- Pipeline.cpp - Pipelining a hand-written loop ----------------------===//

#include "Analysis/Divisibility.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Threads/HandWritten/Rings.h"
#include "Threads/HandWritten/RunAhead.h"
#include "Threads/HandWritten/Steps.h"
#include "Threads/HandWritten/Uniformity.h"
#include "Threads/HandWritten/Variables.h"
#include "Tile/Analysis/StageTable.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

namespace {

struct LoopPlan {
  Lookahead lookahead;
  /// The buffers that get a version for each tile in flight.
  SmallVector<Scratch, 2> grown;
  /// The copies that have nowhere to go early, and so pass through a ring of
  /// their own.
  SmallVector<nvgpu::DeviceAsyncCopyOp> staged;
};

} // namespace

static int64_t getAlignment(const Scratch &scratch) {
  // Enough for any access that a thread or a warp makes.
  constexpr int64_t kLeast = 32;
  return std::max(kLeast, getBufferAlignment(scratch.roots.front()));
}

static int64_t getVersionBytes(const Scratch &scratch) {
  return llvm::alignTo(getBytes(scratch.versionType), getAlignment(scratch));
}

/// A ring with a place for each thread's part of `copy`; null if that is not
/// one place for each iteration.
static MemRefType getStagingType(Operation *op, scf::ForOp loop,
                                 int64_t slots) {
  auto copy = dyn_cast<nvgpu::DeviceAsyncCopyOp>(op);
  std::optional<BlockSize> size = getBlockSize(getHandWrittenKernel(op));
  if (!copy || !size || op->getParentOfType<LoopLikeOpInterface>() != loop ||
      !fillsItsBytes(getElementTypeOrSelf(copy.getDst())))
    return nullptr;
  MemRefType type = copy.getDst().getType();
  return MemRefType::get({slots, (*size)[2], (*size)[1], (*size)[0],
                          copy.getDstElements().getSExtValue()},
                         type.getElementType(), AffineMap(),
                         type.getMemorySpace());
}

static llvm::Error planGrowth(const LoopCopies &copies, LoopPlan &plan) {
  int64_t depth = plan.lookahead.depth;
  Operation *kernel = getKernelOrFunction(copies.loop);
  int64_t bytes = countStaticSharedBytes(kernel);
  for (const Access *write : findCrowdedWrites(copies, depth)) {
    llvm::Expected<Scratch> scratch = Scratch::match(copies, *write);
    MemRefType staging = getStagingType(write->op, copies.loop, depth + 1);
    if (!scratch && staging) {
      emitRemark(write->op->getLoc(),
                 "this copy passes through a ring of its own, since its buffer "
                 "is not known to have room, and cannot be grown: " +
                     toString(scratch.takeError()));
      bytes += getBytes(staging);
      plan.staged.push_back(cast<nvgpu::DeviceAsyncCopyOp>(write->op));
      continue;
    }
    if (!scratch)
      return refuse(
          write->op,
          formatv("this copy's buffer is not known to have room for {0} "
                  "tiles at once, and cannot be grown: {1}",
                  depth + 1, toString(scratch.takeError())),
          {formatv("a ring of {0} slots that the iterations take in "
                   "turn would work",
                   depth + 1)});
    if (llvm::any_of(plan.grown, [&](const Scratch &other) {
          return isSameBuffer(other.roots.front(), scratch->roots.front());
        }))
      continue;
    bytes += (depth + 1) * getVersionBytes(*scratch) -
             getBytes(cast<MemRefType>(scratch->roots.front().getType()));
    plan.grown.push_back(*scratch);
  }
  llvm::Expected<const Chip &> chip = getTarget(kernel);
  if (!chip)
    return chip.takeError();
  if (bytes > chip->getStaticSharedBytes())
    return refuse(
        copies.loop,
        formatv("{0} stages need {1} bytes of shared variables; {2} allows {3}",
                depth + 1, bytes, chip->name, chip->getStaticSharedBytes()),
        {"use fewer stages, or make a ring in dynamic shared memory"});
  return llvm::Error::success();
}

static llvm::Expected<LoopPlan> planLoop(scf::ForOp loop, int64_t depth) {
  llvm::Expected<LoopCopies> copies = LoopCopies::find(loop);
  if (!copies)
    return copies.takeError();
  LoopPlan plan{{depth}};
  if (!findCrowdedWrites(*copies, depth).empty()) {
    // One slot fewer will do, if a copy waits for its iteration to be over.
    plan.lookahead.issuesLast = findCrowdedWrites(*copies, depth - 1).empty();
    if (!plan.lookahead.issuesLast)
      if (llvm::Error error = planGrowth(*copies, plan))
        return error;
  }
  // With a barrier in the loop's own block, all threads must go round together.
  Operation *kernel = getHandWrittenKernel(loop);
  if (copies->effects.meeting &&
      llvm::none_of(*copies->body,
                    [](Operation &op) { return isBlockBarrier(&op); }) &&
      (!kernel || Uniformity(kernel).findDivergence(loop.getBody())))
    return refuse(loop, "this loop needs a barrier, but the threads of a block "
                        "may not all go round it together");
  return plan;
}

/// The hardware waits only for groups, and running ahead counts them.
static void commitBefore(nvgpu::DeviceAsyncWaitOp wait) {
  if (!LoopCopies::awaitsUncommitted(wait))
    return;
  ImplicitLocOpBuilder b(wait.getLoc(), wait);
  Value token = wait.getAsyncDependencies();
  wait.getAsyncDependenciesMutable().assign(
      nvgpu::DeviceAsyncCreateGroupOp::create(b, token.getType(), token));
}

/// The iteration's number, modulo `slots`.
static Value getSlot(ImplicitLocOpBuilder &b, scf::ForOp loop, int64_t slots) {
  Value trip = b.createOrFold<arith::DivUIOp>(
      b.createOrFold<arith::SubIOp>(loop.getInductionVar(),
                                    loop.getLowerBound()),
      loop.getStep());
  if (!trip.getType().isIndex())
    trip = arith::IndexCastUIOp::create(b, b.getIndexType(), trip);
  return arith::RemUIOp::create(b, trip,
                                arith::ConstantIndexOp::create(b, slots));
}

/// Has `copy` go to the thread's own place in a new ring. Where it stood, the
/// thread waits for that and passes it on.
static void stage(RewriterBase &rewriter, scf::ForOp loop,
                  nvgpu::DeviceAsyncCopyOp copy, int64_t slots) {
  constexpr int64_t kAlignment = 16;
  MemRefType type = getStagingType(copy, loop, slots);
  Value ring = createSharedVariable(rewriter, getKernelOrFunction(loop), type,
                                    kAlignment);
  ImplicitLocOpBuilder b(copy.getLoc(), copy);
  SmallVector<Value> place = {getSlot(b, loop, slots)};
  for (gpu::Dimension dim :
       {gpu::Dimension::z, gpu::Dimension::y, gpu::Dimension::x})
    place.push_back(gpu::ThreadIdOp::create(b, dim));
  place.push_back(arith::ConstantIndexOp::create(b, 0));
  b.setInsertionPointAfter(copy);
  nvgpu::DeviceAsyncWaitOp::create(b,
                                   nvgpu::DeviceAsyncCreateGroupOp::create(
                                       b, copy.getType(), copy.getResult()),
                                   nullptr);
  Value data = vector::LoadOp::create(
      b, VectorType::get(type.getShape().back(), type.getElementType()), ring,
      place);
  vector::StoreOp::create(b, data, copy.getDst(), copy.getDstIndices());
  copy.getDstMutable().assign(ring);
  copy.getDstIndicesMutable().assign(place);
}

/// Gives each iteration the next of `versions` copies of `scratch`.
static void grow(RewriterBase &rewriter, scf::ForOp loop,
                 const Scratch &scratch, int64_t versions) {
  int64_t bytes = getVersionBytes(scratch);
  Value ring = createSharedVariable(
      rewriter, getKernelOrFunction(loop),
      MemRefType::get(versions * bytes, rewriter.getI8Type(), AffineMap(),
                      scratch.versionType.getMemorySpace()),
      getAlignment(scratch));
  auto b = ImplicitLocOpBuilder::atBlockBegin(loop.getLoc(), loop.getBody());
  auto getIndex = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(b, number);
  };
  Value shift =
      arith::MulIOp::create(b, getSlot(b, loop, versions), getIndex(bytes));
  Value version =
      memref::ViewOp::create(b, scratch.versionType, ring, shift, ValueRange());
  DenseSet<Operation *> unused;
  for (OpOperand *slot : scratch.slotOperands)
    slot->set(getIndex(0));
  // The views that are left outside are the loop's, and so come before it.
  for (Operation *view : llvm::reverse(scratch.views.getArrayRef()))
    if (view->use_empty()) {
      unused.insert(view);
      rewriter.eraseOp(view);
    }
  for (Operation *view : scratch.views)
    if (!unused.contains(view) && !loop->isAncestor(view))
      view->moveBefore(b.getBlock(), b.getInsertionPoint());
  for (Value root : scratch.roots)
    replaceVariable(rewriter, root, version);
}

SmallVector<Operation *> heddle::findCopyLoops(ArrayRef<Operation *> targets) {
  SmallVector<Operation *> loops;
  auto isNestedWithOther = [&](Operation *op) {
    return llvm::any_of(loops, [&](Operation *other) {
      return op->isAncestor(other) || other->isAncestor(op);
    });
  };
  auto streams = [](scf::ForOp loop) {
    Effects effects(loop);
    return llvm::any_of(effects.accesses, [&](const Access &write) {
      return write.writes && LoopCopies::isCopy(write.op) &&
             (effects.unknown ||
              llvm::any_of(effects.accesses, [&](const Access &read) {
                return !read.writes &&
                       mayShareBuffer(read.memref, write.memref);
              }));
    });
  };
  SmallVector<Operation *> candidates;
  for (Operation *target : targets) {
    if (isa<scf::ForOp>(target))
      candidates.push_back(target);
    else
      target->walk([&](scf::ForOp loop) { candidates.push_back(loop); });
  }
  llvm::erase_if(candidates, [](Operation *loop) {
    return loop->getParentOfType<tile::KernelOp>() ||
           !getKernelOrFunction(loop);
  });
  llvm::SetVector<Operation *> streaming;
  for (Operation *loop : candidates)
    if (streams(cast<scf::ForOp>(loop)))
      streaming.insert(loop);
  for (Operation *loop : streaming)
    if (llvm::none_of(streaming, [&](Operation *other) {
          return loop->isProperAncestor(other);
        }))
      loops.push_back(loop);
  for (Operation *target : targets)
    if (llvm::is_contained(candidates, target) && !isNestedWithOther(target))
      loops.push_back(target);
  return loops;
}

PlannedRewrite heddle::planLoopPipeline(scf::ForOp loop,
                                        PipelineOptions options) {
  if (llvm::Error error = checkStages(loop, options.stages))
    return error;
  Type counter = loop.getInductionVar().getType();
  if (!counter.isIndex() && counter.getIntOrFloatBitWidth() < 32)
    return refuse(loop,
                  formatv("a counter of type {0} may overflow as it runs ahead",
                          counter));
  int64_t depth = options.stages - 1;
  if (depth == 0)
    return keep(loop);
  llvm::Expected<LoopPlan> plan = planLoop(loop, depth);
  if (!plan)
    return plan.takeError();
  if (options.printTable)
    emitRemark(loop.getLoc())
        << "copies run " << depth << " iteration(s) ahead, from "
        << (plan->lookahead.issuesLast ? "the end" : "the start")
        << " of each; " << plan->grown.size() << " buffer(s) grow";
  plan->lookahead.peelsEpilogue = options.peelEpilogue;
  return [loop, plan = *plan](RewriterBase &rewriter) {
    loop->walk(commitBefore);
    for (const Scratch &scratch : plan.grown)
      grow(rewriter, loop, scratch, plan.lookahead.depth + 1);
    for (nvgpu::DeviceAsyncCopyOp copy : plan.staged)
      stage(rewriter, loop, copy, plan.lookahead.depth + 1);
    return SmallVector<Operation *>{runAhead(
        rewriter, llvm::cantFail(LoopCopies::find(loop)), plan.lookahead)};
  };
}
