//===- Pipeline.cpp - Expanding a loop by its stage table -----------------===//
//
// Iteration k of the new loop reads tile k, and runs each copy for the tile as
// far ahead as the table says. A prologue does the same for the iterations
// before the first. A copy of a tile past the last one is predicated off: it
// reads nothing, and zeroes a slot that is free. So any trip count is right,
// and every iteration commits one group, which keeps the wait count constant.
//
//===----------------------------------------------------------------------===//

#include "Analysis/StageTable.h"
#include "Transforms/Steps.h"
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

  SmallVector<Value *> getValues() {
    SmallVector<Value *> values;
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
  /// Makes a loop whose body only fills slots and waits.
  scf::ForOp emitLoop(Value lower, Value upper, ValueRange inits,
                      Lookahead lookahead);
  void emitFills(Value iteration, Lookahead lookahead);
  /// Points the original ops, now in `newLoop`, at this iteration's slots.
  void finishBody(scf::ForOp newLoop);

  tile::CopyOp cloneCopy(tile::CopyOp copy, Value iteration, bool mayNotExist);
  void fill(tile::CopyOp copy, Value slot);
  Value load(tile::CopyOp copy);
  Value advance(Value iteration, int64_t count);
  Value getSlot(int64_t index) {
    return arith::ConstantIntOp::create(b, index, 32);
  }
  SmallVector<Value> getRings() {
    return llvm::map_to_vector(
        table.rows, [](StageRow row) -> Value { return row.copy.getRing(); });
  }

  RewriterBase &rewriter;
  ImplicitLocOpBuilder b;
  StageTable table;
  scf::ForOp loop;
  Carried carried;
};
} // namespace

Value LoopExpander::advance(Value iteration, int64_t count) {
  Value distance = b.createOrFold<arith::MulIOp>(
      loop.getStep(), arith::ConstantOp::create(
                          b, b.getIntegerAttr(iteration.getType(), count)));
  return b.createOrFold<arith::AddIOp>(iteration, distance);
}

tile::CopyOp LoopExpander::cloneCopy(tile::CopyOp copy, Value iteration,
                                     bool mayNotExist) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), iteration);
  for (Operation *op : getOperandSlice(copy, loop))
    b.clone(*op, mapping);
  Value predicate = copy.getPredicate()
                        ? mapping.lookupOrDefault(copy.getPredicate())
                        : Value();
  if (mayNotExist) {
    Value exists = b.createOrFold<arith::CmpIOp>(
        arith::CmpIPredicate::slt, iteration, loop.getUpperBound());
    predicate =
        predicate ? arith::AndIOp::create(b, predicate, exists) : exists;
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
  Value tile = tile::LoadOp::create(
      b, copy.getLoc(), copy.getTileType(), copy.getMemref(), copy.getIndices(),
      copy.getRowBound(), copy.getColBound(), copy.getPredicate(),
      copy.getDims(), copy.getMinorDim(), copy.getWidth());
  rewriter.eraseOp(copy);
  return tile;
}

void LoopExpander::emitPrologue() {
  for (int64_t tile = 0; tile < table.stages - 1; ++tile) {
    Value iteration = advance(loop.getLowerBound(), tile);
    Value slot = getSlot(tile);
    for (StageRow row : table.rows) {
      tile::CopyOp copy = cloneCopy(row.copy, iteration, /*mayNotExist=*/true);
      if (tile < row.fillLead)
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

void LoopExpander::emitFills(Value iteration, Lookahead lookahead) {
  auto writeTiles = [&](bool forThisIteration) {
    for (StageRow row : table.rows) {
      if (row.engine != CopyEngine::Registers ||
          (row.fillLead == 0) != forThisIteration)
        continue;
      Value slot = carried.slots[row.getNumSlots()].second;
      tile::AcquireOp::create(b, row.copy.getRing(), slot);
      tile::WriteOp::create(b, carried.tiles[row.copy], row.copy.getRing(),
                            slot);
    }
  };
  // Filling after the wait lets its barrier also order the last release.
  writeTiles(/*forThisIteration=*/true);
  std::optional<int64_t> pending = table.getPendingGroups();
  tile::WaitOp::create(b, getRings(),
                       pending ? b.getI64IntegerAttr(*pending) : IntegerAttr());
  writeTiles(/*forThisIteration=*/false);

  Value ahead = advance(iteration, table.stages - 1);
  for (StageRow row : table.rows) {
    if (row.engine == CopyEngine::AsyncCopy && lookahead == Lookahead::None)
      continue;
    tile::CopyOp copy = cloneCopy(row.copy, ahead, lookahead != Lookahead::All);
    if (row.engine == CopyEngine::AsyncCopy)
      fill(copy, carried.slots[row.getNumSlots()].second);
    else
      carried.tiles[row.copy] = load(copy);
  }
  if (pending)
    tile::CommitOp::create(b);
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
  emitFills(newLoop.getInductionVar(), lookahead);
  return newLoop;
}

void LoopExpander::finishBody(scf::ForOp newLoop) {
  SmallVector<Value> rings = getRings();
  for (Operation &op : *newLoop.getBody())
    if (isa<tile::ReadOp, tile::ReleaseOp>(op) &&
        llvm::is_contained(rings, op.getOperand(0)))
      op.setOperand(
          1,
          carried.slots[tile::getRingOp(op.getOperand(0)).getNumSlots()].first);

  b.setInsertionPointToStart(newLoop.getBody());
  for (auto &[size, slots] : carried.slots) {
    Value wraps = arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                        slots.first, getSlot(size - 1));
    Value next = arith::AddIOp::create(b, slots.first, getSlot(1));
    slots = {arith::SelectOp::create(b, wraps, getSlot(0), next), slots.first};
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

Operation *LoopExpander::expand(bool peelEpilogue) {
  for (StageRow row : table.rows) {
    Value ring = row.copy.getRing();
    auto type = cast<MemRefType>(ring.getType());
    ring.setType(type.clone(
        {row.getNumSlots(), type.getDimSize(1), type.getDimSize(2)}));
  }
  b.setInsertionPoint(loop);
  emitPrologue();

  SmallVector<Value> rings = getRings();
  auto isSuperseded = [&](Operation &op) {
    auto isOurs = [&](Value ring) { return llvm::is_contained(rings, ring); };
    if (auto wait = dyn_cast<tile::WaitOp>(op))
      return llvm::all_of(wait.getRings(), isOurs);
    return isa<tile::CopyOp, tile::CommitOp>(op) ||
           (isa<tile::AcquireOp>(op) && isOurs(op.getOperand(0)));
  };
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
    for (Operation &op : *loop.getBody())
      if (!isSuperseded(op))
        b.clone(op, mapping);
    finishBody(first);
    steady = first;
    lower = split;
    inits = first.getResults().take_front(inits.size());
  }

  // The last loop takes the original ops, so that handles to them stay valid.
  scf::ForOp last = emitLoop(lower, upper, inits,
                             peelEpilogue ? Lookahead::None : Lookahead::Some);
  for (Operation &op : llvm::make_early_inc_range(*loop.getBody()))
    if (!isSuperseded(op))
      op.moveBefore(last.getBody(), last.getBody()->end());
  rewriter.replaceAllUsesWith(loop.getBody()->getArguments(),
                              getOwnArguments(last));
  finishBody(last);
  // The zero fills must land before anything reuses their slots.
  if (table.getPendingGroups())
    tile::WaitOp::create(b, rings, b.getI64IntegerAttr(0));

  replaceWithSuccessor(rewriter, loop, last);
  eraseDeadOps(rewriter, last->getParentOp());
  return steady ? steady : last;
}

PlannedRewrite heddle::planPipeline(scf::ForOp loop, PipelineOptions options) {
  llvm::Expected<StageTable> table = planStages(loop, options.stages);
  if (!table)
    return table.takeError();
  if (options.printTable)
    emitRemark(loop.getLoc()) << "stage table:\n" << table->toString();
  if (options.stages == 1)
    return keep(loop);
  return [=, table = *table](RewriterBase &rewriter) {
    return SmallVector<Operation *>{
        LoopExpander(rewriter, table).expand(options.peelEpilogue)};
  };
}
