//===- LoopCopies.cpp - What can run ahead in a hand-written loop ---------===//

#include "Threads/HandWritten/LoopCopies.h"
#include "Analysis/Aliasing.h"
#include "Support/Refusal.h"
#include "Threads/HandWritten/ThreadCopy.h"
#include "Threads/HandWritten/Uniformity.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::formatv;
using AsyncCopy = nvgpu::DeviceAsyncCopyOp;
using Commit = nvgpu::DeviceAsyncCreateGroupOp;
using Wait = nvgpu::DeviceAsyncWaitOp;

template <typename Op>
static bool holds(Operation *scope) {
  return scope->walk([](Op) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// What `op` stores to shared memory, before any cast or scaling, if that is
/// loaded from global memory. A branch may hold the load.
static Value findLoadedValue(Operation *op) {
  std::optional<Transfer> store = Transfer::match(op);
  if (!store || !store->writes ||
      getDeclaredMemory(store->memref.getType()) != MemoryKind::Shared)
    return {};
  constexpr size_t kMaxValues = 16;
  llvm::SetVector<Value> values;
  values.insert(store->value);
  for (size_t i = 0; i < std::min(values.size(), kMaxValues); ++i) {
    Operation *source = values[i].getDefiningOp();
    if (!source || isa<LoopLikeOpInterface>(source))
      continue;
    if (isMemoryEffectFree(source)) {
      values.insert_range(source->getOperands());
    } else if (llvm::all_of(Effects(source).accesses,
                            [&](const Access &read) {
                              return !read.writes &&
                                     getMemory(read.memref, read.op) ==
                                         MemoryKind::Global;
                            }) &&
               !Effects(source).accesses.empty()) {
      return values[i];
    }
  }
  return {};
}

bool LoopCopies::isCopy(Operation *op) {
  return isa<AsyncCopy>(op) || findLoadedValue(op);
}

/// The outermost loop around `op` that is inside `loop`; null if none is.
static Operation *getInnerLoop(Operation *op, Operation *loop) {
  Operation *inner = nullptr;
  while ((op = op->getParentOp()) != loop)
    if (isa<LoopLikeOpInterface>(op))
      inner = op;
  return inner;
}

bool LoopCopies::mayPrecede(const Access &a, const Access &b) const {
  Operation *inner = getInnerLoop(b.op, loop);
  return (&a < &b && !insideMutuallyExclusiveRegions(a.op, b.op)) ||
         (inner && inner->isAncestor(a.op));
}

/// Whether both walk along one dimension of a memref, with `write` never
/// reaching what a later iteration reads.
static bool staysBehind(const Access &write, const Access &read,
                        scf::ForOp loop, bool writesFirst) {
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  if (write.memref != read.memref ||
      !loop.isDefinedOutsideOfLoop(read.memref) || !step)
    return false;
  // Other threads must be on the same memref, and at the same iteration.
  Uniformity uniformity(getKernelOrFunction(loop));
  if (Effects(loop).meeting && (uniformity.varies(loop.getLowerBound()) ||
                                uniformity.varies(read.memref)))
    return false;
  for (auto [to, from, extent] :
       llvm::zip(write.indices, read.indices, write.extents)) {
    IndexLifter lifter;
    lifter.terms.insert(loop.getInductionVar());
    AffineExpr position = lifter.lift(from);
    AffineExpr counter = getAffineSymbolExpr(0, loop.getContext());
    int64_t advance =
        lifter
            .getConstant(position.replace(counter, counter + *step) - position)
            .value_or(0);
    std::optional<int64_t> lead = getDifference(to, from);
    // How far apart the threads are in one iteration.
    AffineExpr rest =
        position.replace(counter, getAffineConstantExpr(0, loop.getContext()));
    Interval spread = RangeEvaluator(loop).get(
        rest, AffineMap::get(0, lifter.terms.size(), rest),
        lifter.terms.getArrayRef());
    if (advance > 0 && lead && llvm::isInt<32>(spread.min) &&
        llvm::isInt<32>(spread.max) &&
        (lifter.terms.size() == 1 ||
         lifter.getConstant(position.replace(counter, counter + 1) -
                            position)) &&
        *lead + extent + spread.max - spread.min <= (writesFirst ? 0 : advance))
      return true;
  }
  return false;
}

Error LoopCopies::checkRead(const Access &read) {
  for (const Access &write : effects.accesses) {
    if (!write.writes || !mayOverlap(write, read) ||
        staysBehind(
            write, read, loop,
            !getTopLevel(read.op)->isBeforeInBlock(getTopLevel(write.op))))
      continue;
    return refuse(write.op, "this may write what a later iteration copies, so "
                            "that cannot be fetched ahead");
  }
  return Error::success();
}

Error LoopCopies::need(ValueRange values) {
  for (Value value : values)
    if (Error error = need(value))
      return error;
  return Error::success();
}

Error LoopCopies::needPlaceOf(Operation *op) {
  Operation *parent = op->getParentOp();
  if (parent == loop || !enclosing.insert(parent).second)
    return Error::success();
  if (!isa<scf::IfOp, scf::ForOp>(parent))
    return refuse(parent, formatv("a copy cannot be moved out of '{0}'",
                                  parent->getName()));
  auto inner = dyn_cast<scf::ForOp>(parent);
  if (Error error = need(parent->getOperands().take_front(
          inner ? inner.getNumControlOperands() : 1)))
    return error;
  return needPlaceOf(parent);
}

Error LoopCopies::need(Value value) {
  if (loop.isDefinedOutsideOfLoop(value) || getLoopCountedBy(value))
    return Error::success();
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    if (argument.getOwner() != body)
      return refuse(value.getLoc(),
                    formatv("a copy depends on an argument of this '{0}', so "
                            "it cannot run ahead",
                            argument.getOwner()->getParentOp()->getName()));
    return counters.insert(argument)
               ? need(loop.getTiedLoopYieldedValue(argument)->get())
               : Error::success();
  }
  Operation *op = value.getDefiningOp();
  if (!needed.insert(op).second)
    return Error::success();
  // It is about to run twice, so it may do nothing but read.
  Effects own(op);
  if (!wouldOpBeTriviallyDead(op) || own.meeting ||
      hasEffect<MemoryEffects::Allocate>(op))
    return refuse(
        op, formatv("a copy depends on this '{0}', which cannot run ahead",
                    op->getName()));
  for (const Access &read : own.accesses)
    if (Error error = checkRead(read))
      return error;
  llvm::SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  if (Error error = need(used.getArrayRef()))
    return error;
  return needPlaceOf(op);
}

bool LoopCopies::awaitsUncommitted(Operation *op) {
  auto wait = dyn_cast<Wait>(op);
  return wait && wait.getAsyncDependencies().getDefiningOp<AsyncCopy>();
}

Error LoopCopies::checkIsAwaited(Operation *copy) const {
  // The groups that are certain to follow the copy's; -1 before its own.
  int64_t later = -1;
  for (Operation *outer = copy; outer != loop; outer = outer->getParentOp()) {
    for (Operation *op = outer; op; op = op->getNextNode()) {
      later += isa<Commit>(op) || awaitsUncommitted(op);
      if (auto wait = dyn_cast<Wait>(op);
          wait && later >= wait.getNumGroups().value_or(0))
        return Error::success();
    }
  }
  if (!holds<Commit>(loop))
    return refuse(copy, "no group takes this copy, so no wait can count it",
                  {"commit it with nvgpu.device_async_create_group, and wait "
                   "for that group"});
  return refuse(copy, "this copy is not awaited in its own "
                      "iteration, so the loop is pipelined already");
}

/// Whether no thread makes two of `writes` to one place in one run of `inner`.
static bool areApartAcrossTrips(const Access &a, const Access &b,
                                Operation *op) {
  constexpr int64_t kMaxTrips = 64;
  auto inner = dyn_cast<scf::ForOp>(op);
  std::optional<BlockSize> size = getBlockSize(getHandWrittenKernel(op));
  if (!inner || !size || a.memref != b.memref ||
      !inner.isDefinedOutsideOfLoop(a.memref) ||
      a.op->getParentOfType<scf::ForOp>() != inner ||
      b.op->getParentOfType<scf::ForOp>() != inner)
    return false;
  RangeEvaluator ranges(op);
  auto getBox = [&](const Access &access) {
    SmallVector<Interval> box;
    for (auto [index, extent] : llvm::zip(access.indices, access.extents))
      box.push_back(ranges.get(index) + Interval{0, extent - 1});
    return box;
  };
  for (int64_t thread : llvm::seq(llvm::product_of(*size))) {
    ranges.bindThread(thread);
    Interval counter = ranges.get(inner.getLowerBound());
    Interval step = ranges.get(inner.getStep());
    int64_t end = ranges.get(inner.getUpperBound()).max;
    SmallVector<SmallVector<Interval>> earlier;
    for (; counter.min < end; counter = counter + step) {
      if (earlier.size() == kMaxTrips)
        return false;
      ranges.bind(inner.getInductionVar(), counter);
      if (&a < &b)
        earlier.push_back(getBox(a));
      SmallVector<Interval> box = getBox(b);
      for (ArrayRef<Interval> other : earlier)
        if (llvm::equal(box, other,
                        [](Interval x, Interval y) { return x.meets(y); }))
          return false;
      if (&a >= &b)
        earlier.push_back(getBox(a));
    }
  }
  return true;
}

/// The writes of one iteration will be issued together, without the waits and
/// barriers that may order them now.
Error LoopCopies::checkOrderOfWrites() const {
  auto moves = [&](const Access &access) {
    return access.writes && writes.contains(access.op);
  };
  for (const Access &b : llvm::make_filter_range(effects.accesses, moves)) {
    for (const Access &a : llvm::make_filter_range(effects.accesses, moves)) {
      if (!mayPrecede(a, b) || !mayOverlap(a, b))
        continue;
      Operation *inner = getInnerLoop(b.op, loop);
      bool repeats = inner && inner->isAncestor(a.op);
      bool isBetween = false, waits = false, meets = false;
      (repeats ? inner : loop)->walk([&](Operation *op) {
        isBetween = repeats || op == a.op || (isBetween && op != b.op);
        waits |= isBetween && isa<Wait>(op);
        meets |= isBetween && isMeeting(op);
      });
      if (meets || (waits && !(repeats ? areApartAcrossTrips(a, b, inner)
                                       : areApartInThread(a, b))))
        return refuse(b.op, "this copy may overwrite another of its iteration, "
                            "so the two cannot be in flight together");
    }
  }
  return Error::success();
}

llvm::Expected<LoopCopies> LoopCopies::find(scf::ForOp loop) {
  LoopCopies found(loop);
  if (Operation *op = found.effects.unknown)
    return refuse(op, formatv("what '{0}' does to memory is not known, so no "
                              "copy can move past it",
                              op->getName()));
  loop.walk([&](Operation *op) {
    Value loaded = findLoadedValue(op);
    if (loaded && loop.isDefinedOutsideOfLoop(loaded))
      return;
    if (loaded && !getInnerLoop(loaded.getDefiningOp(), loop))
      found.prefetched.insert(loaded);
    else if (loaded || isa<AsyncCopy>(op))
      found.writes.insert(op);
  });
  if (found.prefetched.empty() && found.writes.empty())
    return refuse(loop, "this loop copies nothing from global to shared memory "
                        "by loads and stores or cp.async");

  if (Error error = found.need(found.prefetched.getArrayRef()))
    return error;
  for (Operation *write : found.writes) {
    if (Error error = found.need(write->getOperands()))
      return error;
    if (Error error = found.needPlaceOf(write))
      return error;
    if (!isa<AsyncCopy>(write))
      continue;
    if (Error error = found.checkRead(getAccesses(write)->front()))
      return error;
    if (Error error = found.checkIsAwaited(write))
      return error;
  }
  if (Error error = found.checkOrderOfWrites())
    return error;
  for (Operation &op : *found.body)
    if (holds<Commit>(&op))
      found.commits.push_back(&op);

  // In an outer loop, the loop itself comes before it.
  Operation *kernel = getKernelOrFunction(loop);
  Effects all(kernel);
  bool repeats =
      getInnerLoop(loop, kernel) || !kernel->getRegion(0).hasOneBlock();
  llvm::erase_if(all.accesses, [&](const Access &access) {
    return !repeats && loop->isAncestor(access.op);
  });
  found.followsOtherCopies =
      llvm::any_of(all.accesses, [&](const Access &access) {
        return isa<AsyncCopy>(access.op) && !loop->isAncestor(access.op);
      });
  found.followsOtherAccesses =
      all.unknown || !getHandWrittenKernel(loop) ||
      llvm::any_of(found.effects.accesses, [&](const Access &access) {
        return all.findConflict(access);
      });
  return found;
}
