//===- Rings.cpp - Room for a loop's copies to run ahead ------------------===//

#include "Threads/HandWritten/Rings.h"
#include "Analysis/Aliasing.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Threads/HandWritten/Uniformity.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace heddle;

/// The most iterations that are followed one by one.
static constexpr int64_t kMaxTrips = 4096;

static int64_t multiplyPeriods(int64_t a, int64_t b) {
  return a > 0 && b > 0 && b <= kMaxTrips && a * b <= kMaxTrips ? a * b : 0;
}

/// For a value made of the loop's counter by sums, and by products and
/// divisions with constants: a number of trips over which it always grows by
/// the same. 0 for any other value.
static int64_t getPeriod(Value value, scf::ForOp loop, RangeEvaluator &ranges,
                         const DenseMap<Value, int64_t> &periods) {
  auto getOwn = [&](Value operand) {
    return operand == loop.getInductionVar() || getConstantIntValue(operand)
               ? 1
               : periods.lookup(operand);
  };
  Operation *op = value.getDefiningOp();
  int64_t period = 1;
  for (Value operand : op->getOperands())
    period = multiplyPeriods(period, getOwn(operand));
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    AffineExpr whole = apply.getMap().getResult(0);
    whole.walk([&](AffineExpr expr) {
      auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
      auto divisor =
          binary ? dyn_cast<AffineConstantExpr>(binary.getRHS()) : nullptr;
      if (divisor && expr.getKind() > AffineExprKind::Mul)
        period = multiplyPeriods(period, divisor.getValue());
    });
    return whole.isPureAffine() ? period : 0;
  }
  // A narrow integer is followed only while it cannot wrap.
  if (!value.getType().isIndex() && ranges.get(value).min < 0)
    return 0;
  if (isa<arith::AddIOp, arith::SubIOp, arith::IndexCastOp>(op))
    return period;
  std::optional<int64_t> rhs = op->getNumOperands() == 2
                                   ? getConstantIntValue(op->getOperand(1))
                                   : std::nullopt;
  if (rhs && isa<arith::MulIOp>(op))
    return period;
  if (!rhs || !period || ranges.get(op->getOperand(0)).min < 0)
    return 0;
  if (isa<arith::AndIOp>(op) && *rhs < kMaxTrips &&
      llvm::isPowerOf2_64(*rhs + 1))
    return multiplyPeriods(period, *rhs + 1);
  return isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op)
             ? multiplyPeriods(period, *rhs)
             : 0;
}

namespace {

/// Steps through a loop's iterations, until it has seen all that its indices
/// can do. In a long loop, those are known only as far as they repeat.
class TripWalker {
public:
  explicit TripWalker(scf::ForOp loop);

  /// Goes to the next iteration. Returns false if there is nothing new in it,
  /// nor in the `window` before it; sets `gaveUp` if there would be.
  bool advance(int64_t window);

  RangeEvaluator ranges;
  bool gaveUp = false;

private:
  Interval getCounter(int64_t at) const {
    return first + step * Interval::at(at);
  }
  void findRepeatingValues();

  scf::ForOp loop;
  RangeEvaluator exact;
  Interval first, step;
  int64_t trip = -1, period = 1;
  std::optional<int64_t> end;
  bool isShort = false;
  SmallVector<Value> repeating;
  SmallVector<BlockArgument> carried;
  std::set<std::vector<int64_t>> seen;
};

} // namespace

TripWalker::TripWalker(scf::ForOp loop)
    : ranges(loop), loop(loop), exact(loop),
      first(ranges.get(loop.getLowerBound())),
      step(ranges.get(loop.getStep())) {
  int64_t limit = ranges.get(loop.getUpperBound()).max;
  if (first.isPoint() && step.isPoint() && step.min > 0 &&
      !loop.getUnsignedCmp()) {
    isShort = getCounter(kMaxTrips).min >= limit;
    if (isShort)
      end = limit > first.min
                ? llvm::divideCeilSigned(limit - first.min, step.min)
                : 0;
    else
      findRepeatingValues();
  }
  for (BlockArgument argument : loop.getRegionIterArgs()) {
    // One that only grows would never repeat.
    Value next = loop.getTiedLoopYieldedValue(argument)->get();
    if (argument.getType().isIntOrIndex() &&
        (isShort || !isa_and_present<arith::AddIOp>(next.getDefiningOp())))
      carried.push_back(argument);
  }
}

void TripWalker::findRepeatingValues() {
  // No kernel lives to count further.
  constexpr int64_t kLongest = int64_t{1} << 40;
  RangeEvaluator all(loop), later(loop);
  all.bind(loop.getInductionVar(),
           {first.min,
            std::max(first.min,
                     std::min(kLongest, all.get(loop.getInductionVar()).max))});
  exact.bind(loop.getInductionVar(), first);
  DenseMap<Value, int64_t> periods;
  loop.getBody()->walk([&](Operation *op) {
    if (op->getNumResults() != 1 || !op->getResult(0).getType().isIntOrIndex())
      return;
    Value value = op->getResult(0);
    int64_t own = periods[value] = getPeriod(value, loop, all, periods);
    later.bind(loop.getInductionVar(), getCounter(own));
    Interval start = exact.get(value);
    if (own && std::lcm(period, own) <= kMaxTrips / 4 && start.isPoint() &&
        later.get(value).isPoint() && later.get(value).min == start.min) {
      period = std::lcm(period, own);
      repeating.push_back(value);
    }
  });
}

bool TripWalker::advance(int64_t window) {
  auto values = llvm::map_to_vector(carried, [&](BlockArgument argument) {
    return ranges.get(trip < 0 ? loop.getTiedLoopInit(argument)->get()
                               : loop.getTiedLoopYieldedValue(argument)->get());
  });
  std::vector<int64_t> state = {++trip % period};
  for (auto [argument, value] : llvm::zip(carried, values)) {
    ranges.bind(argument, value);
    state.insert(state.end(), {value.min, value.max});
  }
  (isShort ? ranges : exact).bind(loop.getInductionVar(), getCounter(trip));
  for (Value value : repeating)
    ranges.bind(value, exact.get(value));
  if (!end && !seen.insert(state).second)
    end = trip + window;
  gaveUp = !end && trip == kMaxTrips;
  return !gaveUp && (!end || trip < *end);
}

SmallVector<const Access *> heddle::findCrowdedWrites(const LoopCopies &copies,
                                                      int64_t window) {
  auto moves = [&](const Access &access) {
    return access.writes && copies.writes.contains(access.op);
  };
  ArrayRef<Access> all = copies.effects.accesses;
  llvm::SetVector<const Access *> crowded;
  SmallVector<std::pair<size_t, size_t>> pairs;
  for (auto [w, write] : llvm::enumerate(all)) {
    for (auto [o, other] : llvm::enumerate(all)) {
      if (!moves(write) || !mayOverlap(write, other))
        continue;
      // Offsets mean nothing across buffers that only may be the same.
      if (getRoots(write.memref).size() != 1 ||
          getRoots(other.memref).size() != 1 ||
          !isSameBuffer(getRoots(write.memref)[0], getRoots(other.memref)[0]))
        crowded.insert(&write);
      pairs.emplace_back(w, o);
    }
  }
  TripWalker walker(copies.loop);
  // For each access its bytes, and then its indices along each dimension.
  using Footprint = SmallVector<Interval>;
  auto getFootprint = [&](const Access &access) {
    Footprint footprint = {access.getBytes(walker.ranges)};
    for (auto [index, extent] : llvm::zip(access.indices, access.extents))
      footprint.push_back(walker.ranges.get(index) + Interval{0, extent - 1});
    return footprint;
  };
  auto meet = [&](size_t w, size_t o, const Footprint &a, const Footprint &b) {
    bool sharesDims =
        all[w].memref == all[o].memref &&
        scf::ForOp(copies.loop).isDefinedOutsideOfLoop(all[w].memref);
    return llvm::all_of(
        llvm::seq(sharesDims ? std::min(a.size(), b.size()) : 1),
        [&](size_t dim) { return a[dim].meets(b[dim]); });
  };
  std::deque<SmallVector<Footprint>> recent;
  while (!pairs.empty() && walker.advance(window)) {
    recent.push_front(llvm::map_to_vector(all, getFootprint));
    recent.resize(std::min<size_t>(recent.size(), window + 1));
    for (auto [w, o] : pairs)
      for (auto [age, footprints] : llvm::enumerate(recent))
        if ((age || (!moves(all[o]) && copies.mayPrecede(all[o], all[w]))) &&
            meet(w, o, recent.front()[w], footprints[o]))
          crowded.insert(&all[w]);
  }
  if (walker.gaveUp)
    for (auto [w, o] : pairs)
      crowded.insert(&all[w]);
  return llvm::to_vector(crowded);
}

static bool isInvariant(Value value, scf::ForOp loop, DenseSet<Value> &seen) {
  if (loop.isDefinedOutsideOfLoop(value) || !seen.insert(value).second)
    return true;
  auto holds = [&](Value operand) { return isInvariant(operand, loop, seen); };
  if (scf::ForOp inner = getLoopCountedBy(value))
    return inner != loop &&
           llvm::all_of(inner.getOperands().take_front(3), holds);
  Operation *op = value.getDefiningOp();
  return op && !op->getNumRegions() && isMemoryEffectFree(op) &&
         llvm::all_of(op->getOperands(), holds);
}

/// The operand with which `user` picks one entry of the first dimension of
/// `root`; null if it does anything else.
static OpOperand *findSlotOperand(Operation *user, Value root) {
  OpOperand *use =
      llvm::find_if(user->getOpOperands(),
                    [&](OpOperand &operand) { return operand.get() == root; });
  bool picksOne = false;
  if (auto window = dyn_cast<memref::SubViewOp>(user))
    picksOne = window.isDynamicOffset(0) && window.getStaticSizes()[0] == 1;
  for (const Access &access : getAccesses(user).value_or(SmallVector<Access>()))
    picksOne |= access.memref == root && !access.indices.empty() &&
                access.extents.front() == 1;
  return picksOne ? std::next(use) : nullptr;
}

static void findSlot(Scratch &scratch, scf::ForOp loop) {
  SmallVector<OpOperand *> operands;
  for (Value root : scratch.roots)
    for (Operation *user : root.getUsers())
      if (!isa<memref::DeallocOp>(user))
        operands.push_back(findSlotOperand(user, root));
  if (llvm::is_contained(operands, nullptr))
    return;
  Value slot = operands.front()->get();
  Operation *kernel = getHandWrittenKernel(loop);

  if (!kernel || Uniformity(kernel).varies(slot) ||
      (!loop.isDefinedOutsideOfLoop(slot) &&
       slot.getParentBlock() != loop.getBody()) ||
      llvm::any_of(operands, [&](OpOperand *operand) {
        return getDifference(operand->get(), slot) != 0;
      }))
    return;
  SmallVector<int64_t> shape(scratch.versionType.getShape());
  shape.front() = 1;
  scratch.versionType = cast<MemRefType>(scratch.versionType.clone(shape));
  scratch.slotOperands = operands;
}

/// Whether every iteration that reads the buffer writes the same part of it.
static bool writesOnePlace(const Scratch &scratch, const LoopCopies &copies,
                           const Access &write, ArrayRef<const Access *> all) {
  DenseSet<Value> seen;
  auto isFixed = [&](OpOperand &operand) {
    return isa<BaseMemRefType>(operand.get().getType()) ||
           llvm::is_contained(scratch.slotOperands, &operand) ||
           isInvariant(operand.get(), copies.loop, seen);
  };
  OpOperand *memref =
      llvm::find_if(write.op->getOpOperands(),
                    [&](OpOperand &use) { return use.get() == write.memref; });
  if (write.indices.empty() ||
      !std::all_of(memref, memref + 1 + write.indices.size(), isFixed) ||
      llvm::any_of(write.op->getOperandTypes(), [](Type type) {
        return getElementTypeOrSelf(type).isInteger(1);
      }))
    return false;
  for (Value view = write.memref; scratch.views.contains(view.getDefiningOp());
       view = getViewSource(view))
    if (!llvm::all_of(view.getDefiningOp()->getOpOperands(), isFixed))
      return false;
  for (Operation *op = write.op; op->getParentOp() != copies.loop;
       op = op->getParentOp()) {
    Operation *parent = op->getParentOp();
    bool guardsAll =
        isa<scf::IfOp>(parent) &&
        !Uniformity(getKernelOrFunction(op)).varies(parent->getOperand(0)) &&
        llvm::all_of(all, [&](auto *other) {
          return op->getParentRegion()->isAncestor(
              other->op->getParentRegion());
        });
    if (!guardsAll &&
        !llvm::all_of(parent->getOpOperands().take_front(3), isFixed))
      return false;
  }
  return true;
}

llvm::Expected<Scratch> Scratch::match(const LoopCopies &copies,
                                       const Access &write) {
  scf::ForOp loop = copies.loop;
  Value root = getRootBuffer(write.memref);
  auto type = dyn_cast<MemRefType>(root.getType());
  bool isGlobal = root.getDefiningOp<memref::GetGlobalOp>();
  if (!type || !type.hasStaticShape() || !type.getLayout().isIdentity() ||
      !type.getElementType().isIntOrFloat() ||
      !fillsItsBytes(type.getElementType()) ||
      getDeclaredMemory(type) != MemoryKind::Shared || isDynamicShared(root) ||
      (!isAttribution(root) && !getAllocation(root) && !isGlobal))
    return refuse(write.op, "its size is not this kernel's to choose");
  Scratch scratch{.roots = {root}, .versionType = type};
  Operation *kernel = getKernelOrFunction(loop);
  loop->getParentOfType<FunctionOpInterface>().walk(
      [&](memref::GetGlobalOp get) {
        if (get.getResult() != root && isSameBuffer(get, root))
          scratch.roots.push_back(get);
      });
  // A callee could name a global for itself.
  if (isGlobal && Effects(kernel).unknown)
    return refuse(write.op, "other code may use it");

  SmallVector<Value> memrefs = scratch.roots;
  for (size_t i = 0; i < memrefs.size(); ++i) {
    for (Operation *user : memrefs[i].getUsers()) {
      if (isa<memref::DeallocOp>(user))
        continue;
      if (isa<memref::SubViewOp, memref::CastOp, memref::CollapseShapeOp,
              memref::ExpandShapeOp, memref::TransposeOp, memref::ViewOp>(
              user)) {
        if (scratch.views.insert(user))
          memrefs.push_back(user->getResult(0));
      } else if (!loop->isProperAncestor(user) || isMemoryEffectFree(user) ||
                 isa<LoopLikeOpInterface>(user)) {
        return refuse(user, "it is used by more than the loop's accesses");
      }
    }
  }
  findSlot(scratch, loop);

  SmallVector<const Access *> accesses;
  for (const Access &access : copies.effects.accesses)
    if (llvm::is_contained(memrefs, access.memref))
      accesses.push_back(&access);
  for (const Access *own : accesses) {
    if (own->writes && (!copies.writes.contains(own->op) ||
                        !writesOnePlace(scratch, copies, *own, accesses) ||
                        llvm::any_of(accesses, [&](const Access *other) {
                          return !other->writes &&
                                 copies.mayPrecede(*other, *own);
                        })))
      return refuse(own->op,
                    "an iteration may read what an earlier one left in it");
  }
  return scratch;
}

int64_t heddle::getBytes(MemRefType type) {
  Type element = type.getElementType();
  auto vector = dyn_cast<VectorType>(element);
  if (!getElementTypeOrSelf(element).isIntOrIndexOrFloat() ||
      !type.hasStaticShape())
    return 0;
  return type.getNumElements() * (vector ? vector.getNumElements() : 1) *
         getByteWidth(getElementTypeOrSelf(element));
}

int64_t heddle::countStaticSharedBytes(Operation *kernel) {
  SmallVector<Value> roots;
  int64_t bytes = 0;
  for (const Access &access : Effects(kernel).accesses) {
    for (Value root : getRoots(access.memref)) {
      auto type = dyn_cast<MemRefType>(root.getType());
      if (!type || getDeclaredMemory(type) != MemoryKind::Shared ||
          llvm::any_of(roots,
                       [&](Value other) { return isSameBuffer(root, other); }))
        continue;
      roots.push_back(root);
      bytes += getBytes(type);
    }
  }
  return bytes;
}
