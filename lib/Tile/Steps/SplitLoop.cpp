//===- SplitLoop.cpp - A loop's trips, shared among blocks ----------------===//
//
// Both ways store each part's sums, and leave the merge to a second kernel. So
// no block waits for another, and the order of the sum is always the same.
//
//===----------------------------------------------------------------------===//

#include "Tile/Steps/Steps.h"

#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Tile/Analysis/AccessWidth.h"
#include "Tile/Analysis/LayoutAssignment.h"
#include "Tile/Analysis/PartialSums.h"
#include "Tile/Steps/Roles.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

namespace {
/// Arithmetic on indices.
struct IndexBuilder : ImplicitLocOpBuilder {
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value get(int64_t number) {
    return arith::ConstantIndexOp::create(*this, number);
  }
  Value add(Value a, Value b) { return createOrFold<arith::AddIOp>(a, b); }
  Value subtract(Value a, Value b) { return createOrFold<arith::SubIOp>(a, b); }
  Value multiply(Value a, Value b) { return createOrFold<arith::MulIOp>(a, b); }
  Value multiply(Value a, int64_t b) { return multiply(a, get(b)); }
  Value min(Value a, Value b) { return createOrFold<arith::MinSIOp>(a, b); }
  Value max(Value a, Value b) { return createOrFold<arith::MaxSIOp>(a, b); }
  Value divide(Value a, Value b) { return createOrFold<arith::DivUIOp>(a, b); }
  Value divide(Value a, int64_t b) { return divide(a, get(b)); }
  Value isLess(Value a, Value b) {
    return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, a, b);
  }
};

/// A kernel that sums parts, one that merges them, and the buffers between.
class Splitter {
public:
  /// Each buffer has a tile for each of `slots`, and each block of a cluster.
  Splitter(RewriterBase &rewriter, const PartialSums &sums, Value slots);

  /// Has the kernel take the tile that `build` gives, of its block's index.
  void setTile(tile::KernelOp which, function_ref<Value(Value)> build);
  /// Leaves the first kernel the trips from `first` to below `last`.
  void keepTrips(Value first, Value last);
  void storeParts(Value slot);
  SmallVector<Value> loadParts(Value slot);
  /// Puts `merged` in place of the second kernel's loop.
  Operation *finish(ValueRange merged);

  IndexBuilder b;
  tile::KernelOp first, second;
  PartialSums sums, secondSums;

private:
  /// Moves one part's tile, as a load if `tile` is null.
  Operation *access(tile::KernelOp kernel, unsigned place, Value slot,
                    Value tile);

  RewriterBase &rewriter;
  SmallVector<Value> buffers;
  /// For each kernel, the rows of its tiles that the result has; null for all.
  std::array<Value, 2> rows;
};
} // namespace

/// Moves what `value` is computed from to before `loop`, if that can be done.
static bool hoistBefore(Value value, Operation *loop) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != loop->getBlock() || op->isBeforeInBlock(loop))
    return true;
  if (!isPure(op) || op->getNumRegions() ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return hoistBefore(operand, loop); }))
    return false;
  op->moveBefore(loop);
  return true;
}

/// Rows past the result's last need not pass through memory, unless the
/// epilogue mixes rows or checks them.
static Value findRows(scf::ForOp loop) {
  int64_t height = tile::getShape(loop.getResult(0)).row;
  SmallVector<Value> bounds;
  for (Operation *op = loop->getNextNode(); op; op = op->getNextNode()) {
    auto store = dyn_cast<tile::StoreOp>(op);
    if (op->getNumRegions() || isTileProduct(op) ||
        isa<tile::AssertOp, tile::GatherOp, arith::DivSIOp, arith::DivUIOp,
            arith::RemSIOp, arith::RemUIOp>(op) ||
        (store && store.getTileType().getDimSize(0) != height))
      return {};
    if (store)
      bounds.push_back(store.getRowBound());
  }
  bool areAlike = llvm::all_of(loop.getResults(), [&](Value sum) {
    return tile::getShape(sum).row == height;
  });
  return areAlike && !bounds.empty() && llvm::all_equal(bounds) &&
                 hoistBefore(bounds.front(), loop)
             ? bounds.front()
             : Value();
}

Splitter::Splitter(RewriterBase &rewriter, const PartialSums &found,
                   Value slots)
    : b(found.loop->getLoc(), found.loop->getParentOp()),
      first(cast<tile::KernelOp>(found.loop->getParentOp())), sums(found),
      rewriter(rewriter) {
  Value cluster = first.getGrid().size() > 1 ? first.getGrid()[1] : b.get(1);
  for (Value sum : sums.loop.getResults()) {
    Coord shape = tile::getShape(sum);
    buffers.push_back(memref::AllocOp::create(
        b,
        {getAsOpFoldResult(slots), getAsOpFoldResult(cluster),
         b.getIndexAttr(shape.row), b.getIndexAttr(shape.col)},
        getElementTypeOrSelf(sum)));
  }
  b.setInsertionPointAfter(first);
  second = cast<tile::KernelOp>(b.clone(*first));
  second.setLabel((first.getLabel() + "_merge").str());
  secondSums = llvm::cantFail(PartialSums::find(second));
  for (Value buffer : buffers)
    memref::DeallocOp::create(b, buffer);
  rows = {findRows(sums.loop), findRows(secondSums.loop)};
}

void Splitter::setTile(tile::KernelOp which, function_ref<Value(Value)> build) {
  Value id = which.getBody()->getArgument(0);
  auto uses = llvm::to_vector(llvm::make_pointer_range(id.getUses()));
  b.setInsertionPointToStart(which.getBody());
  Value tile = build(id);
  for (OpOperand *use : uses)
    use->set(tile);
}

void Splitter::keepTrips(Value from, Value to) {
  auto locate = [&](Value trip) {
    return b.add(sums.loop.getLowerBound(),
                 b.createOrFold<arith::MulIOp>(trip, sums.loop.getStep()));
  };
  Value lower = locate(from),
        upper = b.min(locate(to), sums.loop.getUpperBound());
  sums.loop.setLowerBound(lower);
  sums.loop.setUpperBound(upper);
}

Operation *Splitter::access(tile::KernelOp kernel, unsigned place, Value slot,
                            Value tile) {
  auto type = cast<VectorType>(sums.loop.getResult(place).getType());
  Value rank = kernel.getGrid().size() > 1
                   ? Value(kernel.getBody()->getArgument(1))
                   : b.get(0);
  SmallVector<Value> indices = {slot, rank, b.get(0), b.get(0)};
  Value height = rows[kernel == second] ? rows[kernel == second]
                                        : b.get(type.getDimSize(0)),
        width = b.get(type.getDimSize(1));
  std::array<int64_t, 2> dims = {2, 3};
  Operation *op =
      tile ? tile::StoreOp::create(b, buffers[place], indices, height, width,
                                   Value(), ValueRange(), tile, dims, 1, 1)
                 .getOperation()
           : tile::LoadOp::create(b, type, buffers[place], indices, height,
                                  width, Value(), ValueRange(), dims, 1, 1);
  auto global = cast<tile::GlobalAccess>(op);
  AccessWidth best = proveAccessWidth(global, {});
  global.setMinorDim(best.minorDim);
  global.setWidth(best.width);
  return op;
}

void Splitter::storeParts(Value slot) {
  for (OpResult sum : sums.loop->getResults())
    access(first, sum.getResultNumber(), slot, sum);
}

SmallVector<Value> Splitter::loadParts(Value slot) {
  return llvm::map_to_vector(
      llvm::seq<unsigned>(buffers.size()), [&](unsigned place) -> Value {
        return access(second, place, slot, Value())->getResult(0);
      });
}

Operation *Splitter::finish(ValueRange merged) {
  rewriter.replaceOp(secondSums.loop, merged);
  eraseDeadRegions(rewriter, first);
  eraseDeadRegions(rewriter, second);
  return second;
}

/// Merges the parts from 0 to below `count` into what the loop starts from.
static SmallVector<Value> mergeInLoop(Splitter &splitter, Value count,
                                      function_ref<Value(Value)> getSlot) {
  IndexBuilder &b = splitter.b;
  auto loop = scf::ForOp::create(
      b, b.get(0), count, b.get(1), splitter.secondSums.loop.getInitArgs(),
      [](OpBuilder &, Location, Value, ValueRange) {});
  b.setInsertionPointToStart(loop.getBody());
  SmallVector<Value> part = splitter.loadParts(getSlot(loop.getInductionVar()));
  scf::YieldOp::create(
      b, splitter.secondSums.merge(
             b, {SmallVector<Value>(loop.getRegionIterArgs()), part}));
  return loop.getResults();
}

static Operation *split(RewriterBase &rewriter, const PartialSums &sums,
                        Value parts) {
  auto kernel = cast<tile::KernelOp>(sums.loop->getParentOp());
  Value slots = IndexBuilder(kernel.getLoc(), kernel)
                    .multiply(kernel.getGrid().front(), parts),
        part;
  Splitter splitter(rewriter, sums, slots);
  IndexBuilder &b = splitter.b;
  scf::ForOp loop = sums.loop;
  kernel.getGridMutable()[0].set(slots);
  splitter.setTile(kernel, [&](Value id) {
    Value tile = b.divide(id, parts);
    part = b.subtract(id, b.multiply(tile, parts));
    return tile;
  });
  while (&kernel.getBody()->back() != loop)
    rewriter.eraseOp(&kernel.getBody()->back());
  b.setInsertionPoint(loop);
  Value trips = b.createOrFold<arith::CeilDivUIOp>(
      b.max(b.subtract(loop.getUpperBound(), loop.getLowerBound()), b.get(0)),
      loop.getStep());
  auto getTrip = [&](Value number) {
    return b.divide(b.createOrFold<arith::MulIOp>(number, trips), parts);
  };
  splitter.keepTrips(getTrip(part), getTrip(b.add(part, b.get(1))));
  loop.getInitArgsMutable().assign(sums.createIdentity(b));
  b.setInsertionPointAfter(loop);
  splitter.storeParts(kernel.getBody()->getArgument(0));

  // Small parts are all loaded at once, since each would wait for L2 by itself.
  constexpr int64_t kUnrolledElements = 1 << 16, kMergingWarps = 8;
  tile::KernelOp second = splitter.second;
  b.setInsertionPoint(splitter.secondSums.loop);
  Value start = b.multiply(second.getBody()->getArgument(0), parts);
  int64_t elements = 0;
  for (Value sum : loop.getResults())
    elements = std::max(elements, tile::getShape(sum).product());
  SmallVector<SmallVector<Value>> states = {
      SmallVector<Value>(splitter.secondSums.loop.getInitArgs())};
  int64_t known = getConstantIntValue(parts).value_or(0);
  for (int64_t number = 0;
       known * elements <= kUnrolledElements && number < known; ++number)
    states.push_back(splitter.loadParts(b.add(start, b.get(number))));
  splitter.finish(states.size() > 1
                      ? splitter.secondSums.merge(b, states)
                      : mergeInLoop(splitter, parts, [&](Value number) {
                          return b.add(start, number);
                        }));
  if (llvm::none_of(llvm::make_pointer_range(*second.getBody()), isTileProduct))
    second.setWarps(std::max<uint64_t>(second.getWarps(), kMergingWarps));
  return second;
}

static PlannedRewrite keepWhole() {
  return [](RewriterBase &) { return SmallVector<Operation *>(); };
}

/// All its blocks, if they are known.
static std::optional<int64_t> countBlocks(ValueRange grid) {
  int64_t blocks = 1;
  for (Value size : grid) {
    std::optional<int64_t> known = getConstantIntValue(size);
    if (!known || llvm::MulOverflow(blocks, *known, blocks))
      return std::nullopt;
  }
  return blocks;
}

static std::optional<int64_t> countTrips(scf::ForOp loop) {
  std::optional<APInt> trips = loop.getStaticTripCount();
  return trips ? std::optional(trips->getSExtValue()) : std::nullopt;
}

PlannedRewrite heddle::planSplitLoop(tile::KernelOp kernel, int64_t parts,
                                     int64_t blocksPerUnit) {
  constexpr int64_t kMaxParts = 1024, kMaxChosenParts = 32, kLeastTrips = 4;
  if (parts < 0 || parts > kMaxParts || blocksPerUnit < 1 ||
      blocksPerUnit > kMaxParts)
    return refuse(
        kernel,
        formatv("a loop takes 0 to {0} parts, and 1 to {0} blocks_per_unit",
                kMaxParts));
  llvm::Expected<const Chip &> chip = getTarget(kernel);
  if (!chip)
    return chip.takeError();
  std::optional<int64_t> blocks = countBlocks(kernel.getGrid());
  bool isChosen = !parts, isLate = isChosen && !blocks;
  int64_t wanted = chip->multiprocessors * blocksPerUnit;
  if (isChosen)
    parts = std::min(wanted / std::max<int64_t>(blocks.value_or(1), 1),
                     kMaxChosenParts);
  // One trip is no loop.
  if (parts < 2 || blocks == 0 || kernel.getOps<scf::ForOp>().empty())
    return keepWhole();
  llvm::Expected<PartialSums> sums = PartialSums::find(kernel);
  if (isLate && (!sums || !sums->maximum)) {
    llvm::consumeError(sums.takeError());
    return keepWhole();
  }
  if (!sums)
    return sums.takeError();
  if (std::optional<int64_t> trips = countTrips(sums->loop))
    parts = std::min(parts, *trips / (isChosen ? kLeastTrips : 1));
  if (parts < 2)
    return keepWhole();
  return [=, sums = *sums](RewriterBase &rewriter) mutable {
    IndexBuilder b(kernel.getLoc(), kernel);
    Value count = b.get(parts);
    if (isLate) {
      Value each =
          b.divide(b.get(wanted), b.max(kernel.getGrid().front(), b.get(1)));
      count = b.min(b.max(each, b.get(1)), count);
    }
    return SmallVector{split(rewriter, sums, count)};
  };
}

namespace {
/// After `whole` tiles, the `trips` of each of `rest` go to `blocks` blocks.
struct Stream {
  int64_t getShare() const {
    return llvm::divideCeilSigned(rest * trips, blocks);
  }

  int64_t whole, rest, trips, blocks;
};
} // namespace

/// The grid's indices after the whole tiles are two rounds of pieces: each
/// block's part of its first tile, and then of its second.
static void streamFirst(Splitter &splitter, Stream stream) {
  IndexBuilder &b = splitter.b;
  tile::KernelOp kernel = splitter.first;
  scf::ForOp loop = splitter.sums.loop;
  b.setInsertionPoint(kernel);
  kernel.getGridMutable()[0].set(b.get(stream.whole + 2 * stream.blocks));
  Value isWhole, piece, from, to;
  splitter.setTile(kernel, [&](Value id) {
    auto choose = [&](Value ifWhole, Value otherwise) {
      return arith::SelectOp::create(b, isWhole, ifWhole, otherwise);
    };
    isWhole = b.isLess(id, b.get(stream.whole));
    piece = b.max(b.subtract(id, b.get(stream.whole)), b.get(0));
    Value round = b.divide(piece, stream.blocks);
    Value start = b.multiply(
        b.subtract(piece, b.multiply(round, stream.blocks)), stream.getShare());
    Value end = b.min(b.add(start, b.get(stream.getShare())),
                      b.get(stream.rest * stream.trips));
    Value tile = b.add(b.divide(start, stream.trips), round),
          origin = b.multiply(tile, stream.trips);
    from = choose(b.get(0), b.max(b.subtract(start, origin), b.get(0)));
    to = choose(b.get(stream.trips), b.max(b.subtract(end, origin), b.get(0)));
    return choose(
        id, b.add(b.min(tile, b.get(stream.rest - 1)), b.get(stream.whole)));
  });
  b.setInsertionPoint(loop);
  splitter.keepTrips(from, to);
  for (auto [init, identity] :
       llvm::zip(loop.getInitArgsMutable(), splitter.sums.createIdentity(b)))
    if (!matchPattern(init.get(), m_AnyZeroFloat()) &&
        !matchPattern(init.get(), m_Zero()))
      init.set(arith::SelectOp::create(b, isWhole, init.get(), identity));

  b.setInsertionPointAfter(loop);
  auto branch = scf::IfOp::create(b, isWhole, /*withElseRegion=*/true);
  while (Operation *op = branch->getNextNode())
    op->moveBefore(branch.thenYield());
  b.setInsertionPoint(branch.elseYield());
  b.setInsertionPoint(scf::IfOp::create(b, b.isLess(from, to)).thenYield());
  splitter.storeParts(piece);
}

static Operation *streamSecond(Splitter &splitter, Stream stream) {
  IndexBuilder &b = splitter.b;
  tile::KernelOp kernel = splitter.second;
  b.setInsertionPoint(kernel);
  kernel.getGridMutable()[0].set(b.get(stream.rest));
  splitter.setTile(kernel,
                   [&](Value id) { return b.add(id, b.get(stream.whole)); });
  b.setInsertionPoint(splitter.secondSums.loop);
  Value tile = kernel.getBody()->getArgument(0),
        origin = b.multiply(tile, stream.trips);
  Value firstBlock = b.divide(origin, stream.getShare()),
        lastBlock =
            b.divide(b.add(origin, b.get(stream.trips - 1)), stream.getShare());
  return splitter.finish(mergeInLoop(
      splitter, b.add(b.subtract(lastBlock, firstBlock), b.get(1)),
      [&](Value number) {
        Value block = b.add(firstBlock, number);
        Value round = b.subtract(
            tile, b.divide(b.multiply(block, stream.getShare()), stream.trips));
        return b.add(block, b.multiply(round, stream.blocks));
      }));
}

PlannedRewrite heddle::planStreamK(tile::KernelOp kernel, int64_t blocks) {
  constexpr int64_t kMaxBlocks = 1 << 16;
  if (blocks < 0 || blocks > kMaxBlocks)
    return refuse(kernel, formatv("a wave cannot have {0} blocks", blocks),
                  {"0 gives one to each multiprocessor"});
  llvm::Expected<const Chip &> chip = getTarget(kernel);
  if (!chip)
    return chip.takeError();
  if (kernel.getOps<scf::ForOp>().empty())
    return keepWhole();
  llvm::Expected<PartialSums> sums = PartialSums::find(kernel);
  if (!sums)
    return sums.takeError();
  std::optional<int64_t> tiles = countBlocks(kernel.getGrid().take_front()),
                         cluster = countBlocks(kernel.getGrid().drop_front()),
                         trips = countTrips(sums->loop);
  if (!tiles || !cluster || !trips)
    return refuse(kernel, "trips are dealt out beforehand, so the grid and the "
                          "loop must have static sizes");
  blocks = std::max<int64_t>((blocks ? blocks : chip->multiprocessors) /
                                 std::max<int64_t>(*cluster, 1),
                             1);
  Stream stream{*tiles - *tiles % blocks, *tiles % blocks, *trips, blocks};
  if (stream.rest <= 0 || stream.getShare() >= stream.trips)
    return keepWhole();
  return [stream, sums = *sums](RewriterBase &rewriter) {
    Operation *kernel = sums.loop->getParentOp();
    Splitter splitter(
        rewriter, sums,
        IndexBuilder(kernel->getLoc(), kernel).get(2 * stream.blocks));
    streamFirst(splitter, stream);
    return SmallVector{streamSecond(splitter, stream)};
  };
}
