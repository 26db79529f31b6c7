//===- Pipeline.cpp - Expanding a loop by its stage table -----------------===//
//
// Iteration k of the new loop reads tile k, and runs each copy for the tile as
// far ahead as the table says. A prologue does the same for the iterations
// before the first. A copy of a tile past the last one is predicated off: it
// reads nothing, and zeroes a slot that is free. So any trip count is right,
// and every iteration commits one group, which keeps the wait count constant.
// AMD counts instructions, so there even a peeled epilogue makes them all.
// TMA has no count to keep, and skips such a copy.
//
// A sum takes its last tile first if that may be partial, so that only the
// prologue has to test K.
//
//===----------------------------------------------------------------------===//

#include "Support/Refusal.h"
#include "Tile/Analysis/MbarrierGroup.h"
#include "Tile/Analysis/StageTable.h"
#include "Tile/Steps/Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace heddle;

namespace {
/// What passes from one iteration to the next, besides the loop's own values.
struct Carried {
  /// For each size of ring, the slot to read and the one before it. That is the
  /// slot to fill, whatever the engine, since a lead is one less than the size.
  llvm::SmallMapVector<int64_t, std::pair<Value, Value>, 2> slots;
  /// For each copy through registers, the tile that is loaded and not written.
  llvm::SmallMapVector<Operation *, Value, 2> tiles;
  /// That of the product which is still in flight, if one is overlapped.
  Value token;

  SmallVector<Value *> getValues() {
    SmallVector<Value *> values;
    if (token)
      values.push_back(&token);
    for (auto &[size, pair] : slots)
      values.append({&pair.first, &pair.second});
    for (auto &[copy, tile] : tiles)
      values.push_back(&tile);
    return values;
  }
};

/// Which of the tiles that a loop looks ahead to exist.
enum class Lookahead : uint8_t { All, Some, None };

class LoopExpander {
public:
  LoopExpander(RewriterBase &rewriter, StageTable table)
      : rewriter(rewriter), b(table.loop.getLoc(), rewriter), table(table),
        loop(table.loop) {}

  Operation *expand(bool peelEpilogue);

private:
  void emitPrologue();
  /// Makes a loop whose body only waits and fills slots, and leaves the builder
  /// where the original ops belong.
  scf::ForOp emitLoop(Value lower, Value upper, ValueRange inits,
                      Lookahead lookahead);
  void emitWaits();
  void emitFills(Value iteration, Lookahead lookahead);
  /// `slot` is null for each ring's next to fill.
  void emitMbarrierFill(ArrayRef<Value> rings, Value iteration, Value slot,
                        bool mayNotExist);
  int64_t getLead(Value ring) const {
    return llvm::find_if(
               table.rows,
               [&](StageRow row) { return row.copy.getRing() == ring; })
        ->issueLead;
  }
  void writeTiles(bool forThisIteration);
  /// Releases the slots of the iteration before, if there was one.
  void releasePrevious(Value hasPrevious);
  /// Points the original ops, now in `newLoop`, at this iteration's slots.
  void finishBody(scf::ForOp newLoop);
  bool isSuperseded(Operation &op);

  /// Runs `build` under `condition`, which may be null or a constant.
  void emitIf(Value condition, function_ref<void()> build);
  Value exists(Value iteration) {
    return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, iteration,
                                         loop.getUpperBound());
  }
  std::pair<Value, Value> getSlots(Value ring) {
    return carried.slots[tile::getRingOp(ring).getNumSlots()];
  }
  tile::CopyOp cloneCopy(tile::CopyOp copy, Value iteration, bool mayNotExist);
  void fill(tile::CopyOp copy, Value slot);
  Value load(tile::CopyOp copy);
  Value advance(Value iteration, int64_t count);
  /// For a loop from 0.
  Value getLastIteration();
  Value getSlot(int64_t index) {
    return arith::ConstantIntOp::create(b, index, 32);
  }
  bool isOurs(Value ring) const {
    return llvm::any_of(
        table.rows, [&](StageRow row) { return row.copy.getRing() == ring; });
  }

  RewriterBase &rewriter;
  ImplicitLocOpBuilder b;
  StageTable table;
  scf::ForOp loop;
  Carried carried;
  /// The rings that threads fill, and the sets of those that TMA does.
  SmallVector<Value> threadRings;
  SmallVector<SmallVector<Value>> mbarrierGroups;
};
} // namespace

Value LoopExpander::advance(Value iteration, int64_t count) {
  Value distance = b.createOrFold<arith::MulIOp>(
      loop.getStep(), arith::ConstantOp::create(
                          b, b.getIntegerAttr(iteration.getType(), count)));
  return b.createOrFold<arith::AddIOp>(iteration, distance);
}

Value LoopExpander::getLastIteration() {
  Value last = b.createOrFold<arith::SubIOp>(
      loop.getUpperBound(),
      arith::ConstantOp::create(b,
                                b.getIntegerAttr(loop.getStep().getType(), 1)));
  return b.createOrFold<arith::MulIOp>(
      b.createOrFold<arith::DivSIOp>(last, loop.getStep()), loop.getStep());
}

tile::CopyOp LoopExpander::cloneCopy(tile::CopyOp copy, Value iteration,
                                     bool mayNotExist) {
  IRMapping mapping;
  bool isRotated = !table.raggedBounds.empty(),
       isFirst = iteration == loop.getLowerBound();
  mapping.map(loop.getInductionVar(), !isRotated ? iteration
                                      : isFirst  ? getLastIteration()
                                                 : advance(iteration, -1));
  if (!isFirst)
    for (Value bound : table.raggedBounds)
      mapping.map(bound, loop.getStep());
  for (Operation *op : getOperandSlice(copy, loop))
    if (!mapping.contains(op->getResult(0)))
      b.clone(*op, mapping);
  Value predicate = copy.getPredicate()
                        ? mapping.lookupOrDefault(copy.getPredicate())
                        : Value();
  if (mayNotExist) {
    // One tile ahead, this would be the loop's own test, and AMD pays more to
    // keep that to the end of the body than to compare twice.
    bool isNext = copy.getBuffer() && table.stages == 2 && !isFirst &&
                  isZeroInteger(loop.getLowerBound()) &&
                  getConstantIntValue(loop.getUpperBound());
    Value isThere = isNext ? b.createOrFold<arith::CmpIOp>(
                                 arith::CmpIPredicate::ne,
                                 advance(iteration, -1), getLastIteration())
                           : exists(iteration);
    predicate =
        predicate ? arith::AndIOp::create(b, predicate, isThere) : isThere;
  }
  auto clone = cast<tile::CopyOp>(b.clone(*copy, mapping));
  if (predicate && !matchPattern(predicate, m_One()))
    clone.getPredicateMutable().assign(predicate);
  return clone;
}

void LoopExpander::fill(tile::CopyOp copy, Value slot) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(copy);
  tile::AcquireOp::create(b, copy.getRing(), slot);
  copy.getSlotMutable().assign(slot);
}

Value LoopExpander::load(tile::CopyOp copy) {
  auto tile = tile::LoadOp::create(
      b, copy.getLoc(), copy.getTileType(), copy.getMemref(), copy.getIndices(),
      copy.getRowBound(), copy.getColBound(), copy.getPredicate(), ValueRange(),
      copy.getDims(), copy.getMinorDim(), copy.getWidth(), copy.getBuffer(),
      copy.getNear());
  rewriter.eraseOp(copy);
  return tile;
}

void LoopExpander::emitIf(Value condition, function_ref<void()> build) {
  if (condition && matchPattern(condition, m_Zero()))
    return;
  OpBuilder::InsertionGuard guard(b);
  if (condition && !matchPattern(condition, m_One()))
    b.setInsertionPointToStart(scf::IfOp::create(b, condition).thenBlock());
  build();
}

void LoopExpander::emitMbarrierFill(ArrayRef<Value> rings, Value iteration,
                                    Value slot, bool mayNotExist) {
  Value taken = slot ? slot : getSlots(rings.front()).second;
  emitIf(mayNotExist ? exists(iteration) : Value(), [&] {
    tile::AcquireOp::create(b, rings, taken);
    for (StageRow row : table.rows)
      if (llvm::is_contained(rings, row.copy.getRing()))
        cloneCopy(row.copy, iteration, /*mayNotExist=*/false)
            .getSlotMutable()
            .assign(taken);
  });
}

void LoopExpander::emitPrologue() {
  for (int64_t early = table.stages - 1; early > 0; --early) {
    // The tile that is so far ahead of the iteration `early` before the first.
    llvm::SmallDenseMap<int64_t, std::pair<Value, Value>> tiles;
    for (const StageRow &row : table.rows)
      if (int64_t tile = row.issueLead - early;
          tile >= 0 && !tiles.contains(row.issueLead))
        tiles[row.issueLead] = {tile ? advance(loop.getLowerBound(), tile)
                                     : loop.getLowerBound(),
                                getSlot(tile)};
    for (ArrayRef<Value> rings : mbarrierGroups)
      if (auto [iteration, slot] = tiles.lookup(getLead(rings.front()));
          iteration)
        emitMbarrierFill(rings, iteration, slot, /*mayNotExist=*/true);
    for (StageRow row : table.rows) {
      auto [iteration, slot] = tiles.lookup(row.issueLead);
      if (row.hasMbarriers() || !iteration)
        continue;
      tile::CopyOp copy = cloneCopy(row.copy, iteration, /*mayNotExist=*/true);
      if (row.issueLead - early < row.fillLead)
        fill(copy, slot);
      else
        carried.tiles[row.copy] = load(copy);
    }
    if (table.getPendingGroups())
      tile::CommitOp::create(b);
  }
  for (const StageRow &row : table.rows)
    carried.slots.insert(
        {row.getNumSlots(), {getSlot(0), getSlot(row.getNumSlots() - 1)}});
}

void LoopExpander::writeTiles(bool forThisIteration) {
  for (StageRow row : table.rows) {
    if (!row.isSynchronous() || (row.fillLead == 0) != forThisIteration)
      continue;
    Value ring = row.copy.getRing(), slot = getSlots(ring).second;
    tile::AcquireOp::create(b, ring, slot);
    tile::WriteOp::create(b, carried.tiles[row.copy], ring, slot);
  }
}

void LoopExpander::emitWaits() {
  writeTiles(/*forThisIteration=*/true);
  std::optional<int64_t> pending = table.getPendingGroups();
  if (!threadRings.empty())
    tile::WaitOp::create(b, threadRings, Value(),
                         pending ? b.getI64IntegerAttr(*pending)
                                 : IntegerAttr());
  for (ArrayRef<Value> rings : mbarrierGroups)
    tile::WaitOp::create(b, rings, getSlots(rings.front()).first,
                         IntegerAttr());
}

void LoopExpander::emitFills(Value iteration, Lookahead lookahead) {
  llvm::SmallDenseMap<int64_t, Value> ahead;
  for (const StageRow &row : table.rows)
    if (!ahead.contains(row.issueLead))
      ahead[row.issueLead] = advance(iteration, row.issueLead);
  // A copy with a shorter lead still has tiles to go in the epilogue.
  if (lookahead == Lookahead::None && ahead.size() > 1)
    lookahead = Lookahead::Some;
  for (ArrayRef<Value> rings : mbarrierGroups)
    if (lookahead != Lookahead::None)
      emitMbarrierFill(rings, ahead[getLead(rings.front())], Value(),
                       lookahead != Lookahead::All);
  writeTiles(/*forThisIteration=*/false);
  for (StageRow row : table.rows) {
    if (row.hasMbarriers() ||
        (row.isGrouped() && !row.engine->countsInstructions() &&
         lookahead == Lookahead::None))
      continue;
    tile::CopyOp copy =
        cloneCopy(row.copy, ahead[row.issueLead], lookahead != Lookahead::All);
    if (row.isGrouped())
      fill(copy, getSlots(copy.getRing()).second);
    else
      carried.tiles[row.copy] = load(copy);
  }
  if (table.getPendingGroups())
    tile::CommitOp::create(b);
}

void LoopExpander::releasePrevious(Value hasPrevious) {
  // Only an mbarrier counts its releases; a barrier may come once too often.
  for (Value ring : threadRings)
    tile::ReleaseOp::create(b, ring, getSlots(ring).second);
  for (ArrayRef<Value> rings : mbarrierGroups)
    emitIf(hasPrevious, [&] {
      tile::ReleaseOp::create(b, rings, getSlots(rings.front()).second);
    });
}

scf::ForOp LoopExpander::emitLoop(Value lower, Value upper, ValueRange inits,
                                  Lookahead lookahead) {
  SmallVector<Value> allInits(inits);
  for (Value *value : carried.getValues())
    allInits.push_back(*value);
  auto newLoop =
      scf::ForOp::create(b, lower, upper, loop.getStep(), allInits,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  for (auto [value, argument] :
       llvm::zip(carried.getValues(),
                 newLoop.getRegionIterArgs().drop_front(inits.size())))
    *value = argument;
  b.setInsertionPointToStart(newLoop.getBody());
  // Of two slots, the one before is also the next, and need not be carried.
  if (auto *two = carried.slots.find(2); two != carried.slots.end())
    two->second.second =
        arith::XOrIOp::create(b, two->second.first, getSlot(1));
  // Filling after the wait lets its barrier also order the last release.
  emitWaits();
  Operation *lastWait = &newLoop.getBody()->back();
  Value iteration = newLoop.getInductionVar();
  if (table.overlapped) {
    tile::ProductWaitOp::create(b, carried.token);
    releasePrevious(arith::CmpIOp::create(b, arith::CmpIPredicate::ne,
                                          iteration, loop.getLowerBound()));
  }
  emitFills(iteration, lookahead);
  if (table.overlapped)
    b.setInsertionPointAfter(lastWait);
  return newLoop;
}

void LoopExpander::finishBody(scf::ForOp newLoop) {
  for (Operation &op : *newLoop.getBody()) {
    if (!tile::readsSlots(&op) &&
        (table.overlapped || !isa<tile::ReleaseOp>(op)))
      continue;
    // In each of these, a slot follows its ring.
    for (unsigned i = 1; i < op.getNumOperands(); ++i)
      if (op.getOperand(i).getType().isInteger() &&
          isOurs(op.getOperand(i - 1)))
        op.setOperand(i, getSlots(op.getOperand(i - 1)).first);
  }

  for (auto product : newLoop.getOps<tile::MatrixProduct>())
    if (table.overlapped && product.isAsynchronous())
      carried.token = product.getAwaitable();

  b.setInsertionPointToStart(newLoop.getBody());
  for (auto &[size, slots] : carried.slots) {
    Value next = arith::AddIOp::create(b, slots.first, getSlot(1));
    if (llvm::isPowerOf2_64(size))
      next = arith::AndIOp::create(b, next, getSlot(size - 1));
    else
      next = arith::SelectOp::create(
          b,
          arith::CmpIOp::create(b, arith::CmpIPredicate::eq, slots.first,
                                getSlot(size - 1)),
          getSlot(0), next);
    slots = {next, slots.first};
  }
  Operation *yield = newLoop.getBody()->getTerminator();
  for (auto [value, result] :
       llvm::zip(carried.getValues(),
                 newLoop.getResults().drop_front(loop.getNumResults()))) {
    yield->insertOperands(yield->getNumOperands(), *value);
    *value = result;
  }
  b.setInsertionPointAfter(newLoop);
}

bool LoopExpander::isSuperseded(Operation &op) {
  if (auto wait = dyn_cast<tile::WaitOp>(op))
    return llvm::all_of(wait.getRings(),
                        [&](Value ring) { return isOurs(ring); });
  bool takesTurns = isa<tile::AcquireOp>(op) ||
                    (table.overlapped && isa<tile::ReleaseOp>(op));
  return isa<tile::CopyOp, tile::CommitOp>(op) ||
         (takesTurns && isOurs(op.getOperand(0)));
}

Operation *LoopExpander::expand(bool peelEpilogue) {
  for (auto acquire : loop.getOps<tile::AcquireOp>())
    if (!acquire.getRings().empty() && isOurs(acquire.getRings().front()) &&
        hasMbarriers(acquire.getRings().front()))
      mbarrierGroups.emplace_back(acquire.getRings());
  for (StageRow row : table.rows) {
    Value ring = row.copy.getRing();
    if (!row.hasMbarriers())
      threadRings.push_back(ring);
    auto type = cast<MemRefType>(ring.getType());
    ring.setType(type.clone(
        {row.getNumSlots(), type.getDimSize(1), type.getDimSize(2)}));
  }
  b.setInsertionPoint(loop);
  emitPrologue();
  if (table.overlapped)
    carried.token = tile::ReadyOp::create(b);

  auto getOwnArguments = [&](scf::ForOp newLoop) {
    return newLoop.getBody()->getArguments().take_front(
        loop.getBody()->getNumArguments());
  };

  Value lower = loop.getLowerBound(), upper = loop.getUpperBound();
  ValueRange inits = loop.getInitArgs();
  Operation *steady = nullptr;
  if (peelEpilogue) {
    // Stop at the first iteration whose tile ahead does not exist.
    Value trips = b.createOrFold<arith::CeilDivSIOp>(
        b.createOrFold<arith::SubIOp>(upper, lower), loop.getStep());
    Value end = b.createOrFold<arith::AddIOp>(
        lower, b.createOrFold<arith::MulIOp>(trips, loop.getStep()));
    Value split =
        b.createOrFold<arith::MaxSIOp>(lower, advance(end, 1 - table.stages));
    scf::ForOp first = emitLoop(lower, split, inits, Lookahead::All);
    IRMapping mapping;
    mapping.map(loop.getBody()->getArguments(), getOwnArguments(first));
    for (Operation &op : loop.getBody()->without_terminator())
      if (!isSuperseded(op))
        b.clone(op, mapping);
    b.setInsertionPointToEnd(first.getBody());
    b.clone(loop.getBody()->back(), mapping);
    finishBody(first);
    steady = first;
    lower = split;
    inits = first.getResults().take_front(inits.size());
  }

  // The last loop takes the original ops, so that handles to them stay valid.
  scf::ForOp last = emitLoop(lower, upper, inits,
                             peelEpilogue ? Lookahead::None : Lookahead::Some);
  unsigned accIndex =
      table.overlapped
          ? table.overlapped->getResult(0).use_begin()->getOperandNumber()
          : 0;
  for (Operation &op : llvm::make_early_inc_range(*loop.getBody()))
    if (!isSuperseded(op))
      op.moveBefore(last.getBody(), isa<scf::YieldOp>(op)
                                        ? last.getBody()->end()
                                        : b.getInsertionPoint());
  rewriter.replaceAllUsesWith(loop.getBody()->getArguments(),
                              getOwnArguments(last));
  finishBody(last);
  if (table.overlapped) {
    Value acc = loop.getResult(accIndex);
    rewriter.replaceAllUsesWith(
        acc,
        tile::ProductWaitOp::create(b, carried.token, last.getResult(accIndex))
            .getResult());
    releasePrevious(exists(loop.getLowerBound()));
  }
  // The zero fills must land before anything reuses their slots.
  if (table.getPendingGroups())
    tile::WaitOp::create(b, threadRings, Value(), b.getI64IntegerAttr(0));

  replaceWithSuccessor(rewriter, loop, last);
  eraseDeadOps(rewriter, last->getParentOp());
  return steady ? steady : last;
}

PlannedRewrite heddle::planPipeline(scf::ForOp loop, PipelineOptions options,
                                    ArrayRef<Operation *> named) {
  bool waits =
      !named.empty() &&
      loop.walk([&](tile::CopyOp copy) {
            return WalkResult(failure(!copy->hasAttr(kStagesAttr) &&
                                      !llvm::is_contained(named, copy)));
          })
          .wasInterrupted();
  if (waits) {
    if (llvm::Error error = checkStages(named.front(), options.stages))
      return error;
    if (options.peelEpilogue || options.printTable)
      return refuse(
          named.front(), "other copies in this loop have no stages yet",
          {"give peel_epilogue and print_stages with the last of them"});
    return [=, named = llvm::to_vector(named)](RewriterBase &rewriter) {
      for (Operation *copy : named)
        copy->setAttr(kStagesAttr, rewriter.getI64IntegerAttr(options.stages));
      return SmallVector<Operation *>{loop};
    };
  }
  llvm::Expected<StageTable> table = planStages(loop, options.stages, named);
  if (!table)
    return table.takeError();
  if (options.printTable)
    emitRemark(loop.getLoc()) << "stage table:\n" << table->toString();
  return [=, table = *table](RewriterBase &rewriter) {
    for (const StageRow &row : table.rows)
      row.copy->removeAttr(kStagesAttr);
    return SmallVector<Operation *>{
        table.stages == 1
            ? loop
            : LoopExpander(rewriter, table).expand(options.peelEpilogue)};
  };
}
