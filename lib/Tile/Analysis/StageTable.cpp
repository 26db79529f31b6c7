//===- StageTable.cpp - What runs how far ahead ---------------------------===//

#include "Tile/Analysis/StageTable.h"

#include "Analysis/Aliasing.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Tile/Analysis/LayoutAssignment.h"
#include "Tile/Analysis/SharedMemory.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

/// The prologue is unrolled, so its size needs a limit.
static constexpr int64_t kMaxStages = 32;

std::optional<int64_t> StageTable::getPendingGroups() const {
  // Groups land in order, so the copy with the shortest lead decides.
  std::optional<int64_t> pending;
  for (const StageRow &row : rows)
    if (row.isGrouped())
      pending = std::min(pending.value_or(INT64_MAX), row.issueLead - 1);
  return pending;
}

std::string StageTable::toString() const {
  std::string text = "tile  engine     slots  reads global  fills slot";
  for (StageRow row : rows)
    text += formatv("\n{0,-5} {1,-10} {2,-6} k+{3,-11} k+{4}",
                    tile::getRingOp(row.copy.getRing()).getLabel(),
                    row.engine->getName(), row.getNumSlots(), row.issueLead,
                    row.fillLead);
  return text + (overlapped ? "\nthe wgmma of k is awaited in k+1" : "");
}

SmallVector<Operation *> heddle::getOperandSlice(Operation *op,
                                                 scf::ForOp loop) {
  llvm::SmallPtrSet<Operation *, 16> needed = {op};
  SmallVector<Operation *> slice;
  for (Operation *earlier = op->getPrevNode(); earlier;
       earlier = earlier->getPrevNode()) {
    if (llvm::any_of(earlier->getUsers(), [&](Operation *user) {
          return needed.contains(loop.getBody()->findAncestorOpInBlock(*user));
        })) {
      needed.insert(earlier);
      slice.push_back(earlier);
    }
  }
  std::reverse(slice.begin(), slice.end());
  return slice;
}

static llvm::Error checkCanRunAhead(tile::CopyOp copy, scf::ForOp loop) {
  tile::RingOp ring = tile::getRingOp(copy.getRing());
  if (ring.getNumSlots() != 1)
    return refuse(copy, formatv("this loop is already pipelined: {0} has {1} "
                                "slots",
                                ring.getLabel(), ring.getNumSlots()));
  if (copy->getParentOp() != loop)
    return refuse(copy, "this copy is nested inside the loop to pipeline",
                  {"pipeline the loop directly around it"});
  if (llvm::count_if(ring->getUsers(), llvm::IsaPred<tile::CopyOp>) > 1)
    return refuse(
        copy, formatv("{0} is filled by more than one copy", ring.getLabel()),
        {"unroll or peel the loop before stage_in_shared, or after "
         "pipelining"});
  // The tile must live within one iteration, from this copy on.
  for (Operation *user : ring->getUsers()) {
    bool follows = user->getParentOp() == loop && copy->isBeforeInBlock(user);
    bool isOwn = isa<tile::AcquireOp>(user) && user->getParentOp() == loop;
    if (user != copy && !isOwn &&
        !(follows &&
          (isa<tile::WaitOp, tile::ReleaseOp>(user) || tile::readsSlots(user))))
      return refuse(user, formatv("{0} is used outside the iteration that "
                                  "copies it",
                                  ring.getLabel()));
  }

  SmallVector<Operation *> slice = getOperandSlice(copy, loop);
  slice.push_back(copy);
  for (Operation *op : slice)
    if ((op != copy && (!isPure(op) || op->getNumRegions())) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return llvm::is_contained(loop.getRegionIterArgs(), operand);
        }))
      return refuse(op, "a copy's address depends on this op, which cannot run "
                        "for a later iteration");

  tile::StoreOp writer;
  loop.walk([&](tile::StoreOp store) {
    if (mayAlias(store.getMemref(), copy.getMemref()))
      writer = store;
  });
  if (writer)
    return refuse(writer, formatv("this store may change the source of {0}, so "
                                  "that cannot be copied ahead",
                                  ring.getLabel()));
  return llvm::Error::success();
}

static StageRow getRow(tile::CopyOp copy, int64_t stages) {
  const CopyEngine &engine = CopyEngine::of(copy);
  return {copy, &engine, stages - 1, engine.getFillLead(stages)};
}

static llvm::Error checkSlotsFit(const StageTable &table,
                                 ArrayRef<tile::CopyOp> copies) {
  scf::ForOp loop = table.loop;
  int64_t stages = table.stages;
  llvm::Expected<const Chip &> chip = getTarget(loop);
  if (!chip)
    return chip.takeError();
  auto getBytes = [&](int64_t stages) {
    int64_t bytes = getRingBytes(loop->getParentOfType<tile::KernelOp>());
    for (StageRow row : table.rows) {
      int64_t slot = tile::getRingOp(row.copy.getRing()).getSlotBytes();
      bytes +=
          getRingBytes(getRow(row.copy, std::min(stages, row.issueLead + 1))
                           .getNumSlots(),
                       slot) -
          getRingBytes(1, slot);
    }
    if (llvm::any_of(copies, [](tile::CopyOp copy) {
          return hasMbarriers(copy.getRing());
        }))
      bytes += MbarrierGroup{.slots = stages}.getBarrierBytes();
    return bytes;
  };
  if (getBytes(stages) <= chip->sharedBytesPerBlock)
    return llvm::Error::success();

  int64_t fitting = stages;
  while (fitting > 1 && getBytes(fitting) > chip->sharedBytesPerBlock)
    --fitting;
  auto tiles = llvm::map_to_vector(copies, [](tile::CopyOp copy) {
    return describeSlot(tile::getRingOp(copy.getRing()).getLabel(),
                        copy.getTileType());
  });
  return refuse(
      loop,
      formatv("{0} stages need {1} bytes of shared memory; {2} "
              "allows {3}",
              stages, getBytes(stages), chip->name, chip->sharedBytesPerBlock),
      {"one slot holds " + llvm::join(tiles, " and "),
       formatv("{0} stage{1}", fitting, fitting == 1 ? " fits" : "s fit")});
}

/// The loop's one asynchronous product, if only the next iteration's needs its
/// result, and its slots can stay taken that long.
static tile::MatrixProduct findOverlappable(StageTable table) {
  SmallVector<tile::MatrixProduct> products;
  table.loop.walk([&](tile::MatrixProduct op) {
    if (op.isAsynchronous())
      products.push_back(op);
  });
  if (products.size() != 1 || llvm::any_of(table.rows, [](const StageRow &row) {
        return row.getNumSlots() < 2;
      }))
    return {};
  tile::MatrixProduct op = products.front();
  auto acc = dyn_cast<BlockArgument>(op.getAcc());
  OpOperand *next = acc ? table.loop.getTiedLoopYieldedValue(acc) : nullptr;
  auto isPipelined = [&](Value ring) {
    return llvm::any_of(
        table.rows, [&](StageRow row) { return row.copy.getRing() == ring; });
  };
  bool isChain = next && next->get() == op->getResult(0) && acc.hasOneUse() &&
                 op->hasOneUse();
  return isChain && op.getAwaitable() && isPipelined(op.getLhs()) &&
                 isPipelined(op.getRhs())
             ? op
             : tile::MatrixProduct();
}

bool heddle::writesCarriedTile(Operation *op) {
  auto write = dyn_cast<tile::WriteOp>(op);
  auto loop = write ? dyn_cast<scf::ForOp>(op->getParentOp()) : nullptr;
  return loop && llvm::is_contained(loop.getRegionIterArgs(), write.getValue());
}

llvm::Error heddle::checkStages(Operation *loop, int64_t stages) {
  if (stages < 1 || stages > kMaxStages)
    return refuse(loop, formatv("a pipeline cannot have {0} stages; it takes 1 "
                                "to {1}",
                                stages, kMaxStages));
  return llvm::Error::success();
}

/// Whether `value` is min(upper - induction, step).
static bool isTileSize(Value value, scf::ForOp loop) {
  auto isSame = [](Value a, Value b) {
    return isEqualConstantIntOrValue(getAsOpFoldResult(a),
                                     getAsOpFoldResult(b));
  };
  auto least = value.getDefiningOp<arith::MinSIOp>();
  if (!least || !isSame(least.getRhs(), loop.getStep()))
    return false;
  if (auto rest = least.getLhs().getDefiningOp<arith::SubIOp>())
    return isSame(rest.getLhs(), loop.getUpperBound()) &&
           rest.getRhs() == loop.getInductionVar();
  auto rest = least.getLhs().getDefiningOp<arith::AddIOp>();
  auto negated = rest ? rest.getLhs().getDefiningOp<arith::MulIOp>() : nullptr;
  return negated && isSame(rest.getRhs(), loop.getUpperBound()) &&
         negated.getLhs() == loop.getInductionVar() &&
         isConstantIntValue(negated.getRhs(), -1);
}

/// Whether the loop only adds up products of what it copies, so that its tiles
/// may come in any order.
static bool onlySums(scf::ForOp loop) {
  for (auto [sum, yielded] :
       llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    // Each product adds to the one before.
    for (Value link = sum; link != yielded;) {
      Operation *user = link.hasOneUse() ? *link.user_begin() : nullptr;
      if (!user || !isTileProduct(user) || link != getAccumulator(user))
        return false;
      link = user->getResult(0);
    }
    if (!yielded.hasOneUse())
      return false;
  }
  llvm::SetVector<Operation *> users;
  users.insert_range(loop.getInductionVar().getUsers());
  for (size_t index = 0; index < users.size(); ++index) {
    Operation *user = users[index];
    if (user->getParentOp() != loop ||
        (!isa<tile::CopyOp>(user) &&
         (!isPure(user) || user->hasTrait<OpTrait::IsTerminator>() ||
          llvm::any_of(user->getResultTypes(), llvm::IsaPred<ShapedType>))))
      return false;
    users.insert_range(user->getUsers());
  }
  return !loop.walk([](tile::StoreOp) { return WalkResult::interrupt(); })
              .wasInterrupted();
}

static SmallVector<Value> findRaggedBounds(StageTable &table) {
  SmallVector<Value> bounds;
  for (StageRow row : table.rows) {
    // TMA tests its bounds at no cost.
    if (row.hasMbarriers())
      return {};
    for (Value bound : {row.copy.getRowBound(), row.copy.getColBound()})
      if (isTileSize(bound, table.loop))
        bounds.push_back(bound);
  }
  return isZeroInteger(table.loop.getLowerBound()) && onlySums(table.loop)
             ? bounds
             : SmallVector<Value>();
}

static llvm::Error checkLeadsAgree(const StageTable &table) {
  for (StageRow row : table.rows) {
    if (!row.issueLead && table.stages > 1)
      return refuse(row.copy,
                    "this copy has 1 stage, and another in its loop has more",
                    {"give each copy 2 or more"});
    for (StageRow other : table.rows)
      if (row.hasMbarriers() && row.issueLead != other.issueLead &&
          llvm::any_of(row.copy.getRing().getUsers(), [&](Operation *user) {
            return isa<tile::AcquireOp>(user) &&
                   llvm::is_contained(user->getOperands(),
                                      other.copy.getRing());
          }))
        return refuse(
            row.copy,
            "this ring shares its mbarriers with one that has other stages",
            {"give both the same number"});
  }
  return llvm::Error::success();
}

llvm::Expected<StageTable> heddle::planStages(scf::ForOp loop, int64_t stages,
                                              ArrayRef<Operation *> named) {
  if (llvm::Error error = checkStages(loop, stages))
    return error;
  if (loop.getUnsignedCmp())
    return refuse(loop, "a loop with unsigned bounds cannot be pipelined");
  SmallVector<tile::CopyOp> copies;
  loop.walk([&](tile::CopyOp copy) { copies.push_back(copy); });
  if (copies.empty())
    return refuse(loop,
                  llvm::any_of(llvm::make_pointer_range(*loop.getBody()),
                               writesCarriedTile)
                      ? "this loop is already pipelined, through registers"
                      : "this loop has no tile.copy to pipeline");

  StageTable table{loop, 1};
  for (tile::CopyOp copy : copies) {
    if (llvm::Error error = checkCanRunAhead(copy, loop))
      return error;
    auto given = copy->getAttrOfType<IntegerAttr>(kStagesAttr);
    int64_t own =
        given && !llvm::is_contained(named, copy) ? given.getInt() : stages;
    if (llvm::Error error = checkStages(copy, own))
      return error;
    table.rows.push_back(getRow(copy, own));
    table.stages = std::max(table.stages, own);
  }
  if (llvm::Error error = checkLeadsAgree(table))
    return error;
  if (llvm::Error error = checkSlotsFit(table, copies))
    return error;
  table.overlapped = findOverlappable(table);
  table.raggedBounds = findRaggedBounds(table);
  return table;
}
