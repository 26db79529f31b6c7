//===- RunAhead.cpp - Issues a loop's copies early ------------------------===//
//
// The loop keeps its own order. The copies, with all that they depend on, are
// cloned to run ahead, under the condition that such an iteration exists; so no
// surplus copy is ever made. Groups are committed either way, which keeps the
// wait counts constant.
//
//===----------------------------------------------------------------------===//

#include "Threads/HandWritten/RunAhead.h"
#include "Support/Rewrite.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace heddle;
using Commit = nvgpu::DeviceAsyncCreateGroupOp;
using Wait = nvgpu::DeviceAsyncWaitOp;

namespace {

class Expander {
public:
  Expander(RewriterBase &rewriter, const LoopCopies &copies,
           Lookahead lookahead)
      : rewriter(rewriter), copies(copies), loop(copies.loop),
        lookahead(lookahead), b(loop.getLoc(), loop) {}

  Operation *expand();

private:
  Value commit();
  Value getSteps(int64_t count);
  Value isBelow(Value from, int64_t steps);
  SmallVector<Value> emitIf(Value condition, ValueRange otherwise,
                            function_ref<SmallVector<Value>()> body);
  SmallVector<Value> getUnset(ArrayRef<Value> like);
  void cloneAhead(iterator_range<Block::iterator> ops, IRMapping &mapping);
  void cloneAhead(scf::IfOp branch, IRMapping &mapping);
  SmallVector<Value> issue(Value counter, Value exists, ValueRange carried);
  Operation *placeIssue();
  void recountWaits(Operation *issuePoint);
  scf::ForOp emitLoop(Value first, Value end, ValueRange inits,
                      std::optional<bool> aheadExists, Operation *issuePoint);

  RewriterBase &rewriter;
  const LoopCopies &copies;
  scf::ForOp loop;
  Lookahead lookahead;
  ImplicitLocOpBuilder b;
  /// A committed group. Waits go by their counts, so any will do as their
  /// operand.
  Value token;
  /// For each new loop, the clones of the old one's ops.
  SmallVector<IRMapping, 2> successors;
};

} // namespace

Value Expander::getSteps(int64_t count) {
  return b.createOrFold<arith::MulIOp>(
      loop.getStep(),
      arith::ConstantOp::create(
          b, b.getIntegerAttr(loop.getStep().getType(), count)));
}

/// Whether the iteration `steps` after `from` exists, given that `from` does.
Value Expander::isBelow(Value from, int64_t steps) {
  Type type = from.getType();
  // Steps that overflow lead past any bound.
  uint64_t most =
      llvm::maxUIntN(type.isIndex() ? 64 : type.getIntOrFloatBitWidth()) /
      std::max<int64_t>(steps, 2);
  Value isBelowEnd = b.createOrFold<arith::CmpIOp>(
      arith::CmpIPredicate::ult, getSteps(steps),
      b.createOrFold<arith::SubIOp>(loop.getUpperBound(), from));
  Value fits =
      steps < 2
          ? arith::ConstantIntOp::create(b, 1, 1)
          : b.createOrFold<arith::CmpIOp>(
                arith::CmpIPredicate::ule, loop.getStep(),
                arith::ConstantOp::create(
                    b, b.getIntegerAttr(type, static_cast<int64_t>(most))));
  return b.createOrFold<arith::AndIOp>(isBelowEnd, fits);
}

SmallVector<Value> Expander::emitIf(Value condition, ValueRange otherwise,
                                    function_ref<SmallVector<Value>()> body) {
  if (std::optional<int64_t> known = getConstantIntValue(condition))
    return *known ? body() : SmallVector<Value>(otherwise);
  auto branch = scf::IfOp::create(b, otherwise.getTypes(), condition,
                                  /*addThenBlock=*/true, !otherwise.empty());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, body());
  if (!otherwise.empty()) {
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, otherwise);
  }
  return branch.getResults();
}

Value Expander::commit() {
  auto group =
      Commit::create(b, b.getType<nvgpu::DeviceAsyncTokenType>(), ValueRange());
  // With neither operands nor attributes, its text would not parse again.
  group->setDiscardableAttr("heddle.ahead", b.getUnitAttr());
  return group;
}

SmallVector<Value> Expander::getUnset(ArrayRef<Value> like) {
  return llvm::map_to_vector(like, [&](Value value) -> Value {
    return ub::PoisonOp::create(b, value.getType());
  });
}

void Expander::cloneAhead(scf::IfOp branch, IRMapping &mapping) {
  Value condition = mapping.lookupOrDefault(branch.getCondition());
  for (Region &side : branch->getRegions()) {
    if (llvm::none_of(side.getOps(), [&](Operation &op) {
          return copies.needed.contains(&op) ||
                 copies.enclosing.contains(&op) || copies.writes.contains(&op);
        }))
      continue;
    auto loaded = llvm::filter_to_vector(copies.prefetched, [&](Value value) {
      return side.isAncestor(value.getParentRegion());
    });
    if (side.getRegionNumber())
      condition = b.createOrFold<arith::XOrIOp>(
          condition, arith::ConstantIntOp::create(b, 1, 1));
    auto values = emitIf(condition, getUnset(loaded), [&] {
      cloneAhead(side.front().without_terminator(), mapping);
      return llvm::map_to_vector(
          loaded, [&](Value value) { return mapping.lookup(value); });
    });
    mapping.map(loaded, values);
  }
}

void Expander::cloneAhead(iterator_range<Block::iterator> ops,
                          IRMapping &mapping) {
  for (Operation &op : ops) {
    if (copies.enclosing.contains(&op) && isa<scf::IfOp>(op)) {
      cloneAhead(cast<scf::IfOp>(op), mapping);
    } else if (copies.enclosing.contains(&op)) {
      auto inner = cast<scf::ForOp>(op);
      auto clone =
          scf::ForOp::create(b, mapping.lookupOrDefault(inner.getLowerBound()),
                             mapping.lookupOrDefault(inner.getUpperBound()),
                             mapping.lookupOrDefault(inner.getStep()));
      clone.setUnsignedCmp(inner.getUnsignedCmp());
      mapping.map(inner.getInductionVar(), clone.getInductionVar());
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(clone.getBody());
      cloneAhead(inner.getBody()->without_terminator(), mapping);
    }
    if (copies.needed.contains(&op) || copies.writes.contains(&op)) {
      // What is inside a whole clone must not shadow the partial one above.
      IRMapping own = op.getNumRegions() ? mapping : IRMapping();
      mapping.map(
          op.getResults(),
          b.clone(op, op.getNumRegions() ? own : mapping)->getResults());
    }
  }
}

/// Emits the copies of the iteration at `counter`. `carried` are its counters;
/// returns the next one's, and then what it has loaded.
SmallVector<Value> Expander::issue(Value counter, Value exists,
                                   ValueRange carried) {
  SmallVector<Value> unchanged(carried);
  llvm::append_range(unchanged, getUnset(copies.prefetched.getArrayRef()));
  // The last commit is outside the branch, so that its token is too.
  ArrayRef<Operation *> early = copies.commits;
  early = early.drop_back(!early.empty());
  SmallVector<Value> results = emitIf(exists, unchanged, [&] {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), counter);
    mapping.map(copies.counters, carried);
    for (Operation &op : copies.body->without_terminator()) {
      cloneAhead({op.getIterator(), std::next(op.getIterator())}, mapping);
      if (llvm::is_contained(early, &op))
        commit();
    }
    SmallVector<Value> next;
    for (BlockArgument argument : copies.counters)
      next.push_back(mapping.lookupOrDefault(
          loop.getTiedLoopYieldedValue(argument)->get()));
    for (Value value : copies.prefetched)
      next.push_back(mapping.lookup(value));
    return next;
  });
  if (!early.empty())
    emitIf(b.createOrFold<arith::XOrIOp>(exists,
                                         arith::ConstantIntOp::create(b, 1, 1)),
           {}, [&] {
             for ([[maybe_unused]] Operation *group : early)
               commit();
             return SmallVector<Value>();
           });
  if (!copies.commits.empty()) {
    Value last = commit();
    token = token ? token : last;
  }
  return results;
}

/// Returns the op that copies are issued before. Where threads share data, that
/// is after a barrier, which is added if the loop has none in the right place.
Operation *Expander::placeIssue() {
  Block &body = *copies.body;
  Operation *point = lookahead.issuesLast ? &body.back() : &body.front();
  // A load into registers overwrites nothing, and so needs none.
  if (!copies.effects.meeting || copies.writes.empty())
    return point;
  if (lookahead.issuesLast) {
    for (Operation &op : llvm::reverse(body)) {
      if (isBlockBarrier(&op))
        return point;
      if (llvm::any_of(Effects(&op).accesses, [](const Access &access) {
            return getMemory(access.memref, access.op) != MemoryKind::Global;
          }))
        break;
    }
  } else if (auto barrier = llvm::find_if(
                 body, [](Operation &op) { return isBlockBarrier(&op); });
             barrier != body.end()) {
    return barrier->getNextNode();
  }
  OpBuilder builder(point);
  gpu::BarrierOp::create(builder, loop.getLoc());
  return point;
}

/// Makes each wait cover the groups that it did, among the more that are
/// pending.
void Expander::recountWaits(Operation *issuePoint) {
  int64_t groups = std::ssize(copies.commits);
  bool countsAreExact = llvm::all_of(copies.commits, llvm::IsaPred<Commit>);
  loop.walk([&](Wait wait) {
    Operation *top = copies.getTopLevel(wait);
    int64_t own = llvm::count_if(copies.commits, [&](Operation *commit) {
      return !top->isBeforeInBlock(commit);
    });
    int64_t issued =
        groups * (lookahead.depth + !top->isBeforeInBlock(issuePoint));
    wait.setNumGroups(issued - own +
                      (countsAreExact ? wait.getNumGroups().value_or(0) : 0));
  });
}

/// `inits` are the loop's own, the counters of the iteration to issue, and the
/// loaded values of each iteration that is on its way.
scf::ForOp Expander::emitLoop(Value first, Value end, ValueRange inits,
                              std::optional<bool> aheadExists,
                              Operation *issuePoint) {
  auto result = scf::ForOp::create(
      b, first, end, loop.getStep(), inits,
      [](OpBuilder &, Location, Value, ValueRange) {}, loop.getUnsignedCmp());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(result.getBody());
  Value counter = result.getInductionVar();
  ValueRange carried =
      result.getRegionIterArgs().drop_front(loop.getNumResults());
  ValueRange loaded = carried.drop_front(copies.counters.size());
  IRMapping mapping;
  mapping.map(loop.getBody()->getArguments(), result.getBody()->getArguments());
  SmallVector<Value> issued;
  for (Operation &op : *copies.body) {
    if (&op == issuePoint) {
      Value exists = aheadExists
                         ? arith::ConstantIntOp::create(b, *aheadExists, 1)
                         : isBelow(counter, lookahead.depth);
      issued = issue(
          b.createOrFold<arith::AddIOp>(counter, getSteps(lookahead.depth)),
          exists, carried.take_front(copies.counters.size()));
    }
    b.clone(op, mapping);
  }
  Operation *yield = result.getBody()->getTerminator();
  for (ValueRange more :
       {ValueRange(issued).take_front(copies.counters.size()),
        loaded.drop_front(copies.prefetched.size()),
        ValueRange(issued).take_back(copies.prefetched.size())})
    yield->insertOperands(yield->getNumOperands(), more);

  // What has moved goes.
  for (auto [value, early] : llvm::zip(copies.prefetched, loaded))
    mapping.lookup(value).replaceAllUsesWith(early);
  loop.walk([&](Operation *op) {
    if (!copies.writes.contains(op) && !isa<Commit>(op))
      return;
    Operation *clone = mapping.lookup(op);
    for (Value own : clone->getResults())
      own.replaceAllUsesWith(token);
    clone->erase();
  });
  successors.push_back(std::move(mapping));
  return result;
}

Operation *Expander::expand() {
  Operation *issuePoint = placeIssue();
  recountWaits(issuePoint);
  Value first = loop.getLowerBound(), end = loop.getUpperBound();
  Value runs = b.createOrFold<arith::CmpIOp>(loop.getUnsignedCmp()
                                                 ? arith::CmpIPredicate::ult
                                                 : arith::CmpIPredicate::slt,
                                             first, end);
  // The loop's waits and barriers used to come between its copies and what went
  // before.
  if (copies.effects.countsGroups && copies.followsOtherCopies)
    Wait::create(b, commit(), nullptr);
  if (copies.effects.meeting && copies.followsOtherAccesses)
    emitIf(runs, {}, [&] {
      gpu::BarrierOp::create(b);
      return SmallVector<Value>();
    });

  SmallVector<Value> counters, loaded;
  for (BlockArgument argument : copies.counters)
    counters.push_back(loop.getTiedLoopInit(argument)->get());
  for (int64_t trip : llvm::seq(lookahead.depth)) {
    Value exists = b.createOrFold<arith::AndIOp>(runs, isBelow(first, trip));
    counters = issue(b.createOrFold<arith::AddIOp>(first, getSteps(trip)),
                     exists, counters);
    loaded.append(counters.begin() + copies.counters.size(), counters.end());
    counters.truncate(copies.counters.size());
  }
  SmallVector<Value> inits(loop.getInitArgs());
  inits.append(counters);
  inits.append(loaded);

  scf::ForOp main, last;
  if (lookahead.peelsEpilogue) {
    // The first iteration that has none so far ahead of it.
    Value span = b.createOrFold<arith::SubIOp>(end, first);
    Value whole = b.createOrFold<arith::MulIOp>(
        b.createOrFold<arith::DivUIOp>(
            b.createOrFold<arith::SubIOp>(
                span,
                arith::ConstantOp::create(b, b.getOneAttr(span.getType()))),
            loop.getStep()),
        loop.getStep());
    Value split = b.createOrFold<arith::SelectOp>(
        b.createOrFold<arith::AndIOp>(runs, isBelow(first, lookahead.depth)),
        b.createOrFold<arith::SubIOp>(
            b.createOrFold<arith::AddIOp>(first, whole),
            getSteps(lookahead.depth - 1)),
        first);
    main = emitLoop(first, split, inits, true, issuePoint);
    last = emitLoop(split, end, main.getResults(), false, issuePoint);
  } else {
    main = last = emitLoop(first, end, inits, std::nullopt, issuePoint);
  }
  main->setDiscardableAttrs(loop->getDiscardableAttrDictionary());

  // Handles into the body follow it into the main loop.
  successors.front().map(loop.getOperation(), main.getOperation());
  loop.walk([&](Operation *op) {
    Operation *successor = successors.front().lookupOrNull(op);
    if (successor && !copies.writes.contains(op) && !isa<Commit>(op))
      notifySuccessor(rewriter, op, successor);
  });
  loop.replaceAllUsesWith(last.getResults().take_front(loop.getNumResults()));
  rewriter.eraseOp(loop);
  eraseDeadOps(rewriter, main);
  eraseDeadOps(rewriter, last);
  return main;
}

Operation *heddle::runAhead(RewriterBase &rewriter, const LoopCopies &copies,
                            Lookahead lookahead) {
  return Expander(rewriter, copies, lookahead).expand();
}
