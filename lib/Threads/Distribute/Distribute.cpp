//===- Distribute.cpp - From tiles to threads -----------------------------===//

#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Threads/Distribute/Distributor.h"
#include "Threads/Distribute/EmitWgmma.h"
#include "Threads/Distribute/Interleave.h"
#include "Threads/Steps.h"
#include "Tile/Analysis/Barriers.h"
#include "Tile/Analysis/TmaLegality.h"
#include "Tile/Steps/LoadMetadata.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace heddle;

Distributor::Distributor(tile::KernelOp kernel, const LayoutAssignment &layouts,
                         const SharedMemoryPlan &shared, WarpRoles roles)
    : kernel(kernel), layouts(layouts), shared(shared), roles(roles),
      barriers(placeBarriers(kernel, layouts)),
      outliner(kernel, roles.getNumWarps() * layouts.getBlock().lanes,
               shared.bytes),
      b(kernel.getLoc(), outliner.getBody(),
        {layouts.getBlock().lanes, roles.getNumWarps()}, layouts.getChip()) {
  if (layouts.getChip().vendor != Vendor::Amd)
    return;
  kernel.walk([&](tile::CommitOp) { b.keepLoadsInFlight(); });
  // Loads just before a barrier of LDS may as well follow it, where the back
  // end can put them among the matrix instructions.
  for (Operation *op : llvm::to_vector(barriers)) {
    Operation *first = op;
    for (Operation *earlier = op->getPrevNode();
         earlier && !isa<tile::GlobalAccess>(op) &&
         !barriers.contains(earlier) &&
         (isa<tile::LoadOp>(earlier) || isPure(earlier));
         earlier = earlier->getPrevNode())
      first = earlier;
    if (first != op && !isa<tile::GlobalAccess>(first) && barriers.erase(op))
      barriers.insert(first);
  }
}

SmallVector<Value> Distributor::getParities() {
  SmallVector<Value> parities;
  for (const Mbarriers &each : mbarriers)
    parities.append({each.fullParities, each.emptyParities});
  return parities;
}

void Distributor::setParities(ValueRange parities) {
  parities = parities.take_back(2 * mbarriers.size());
  for (auto [index, each] : llvm::enumerate(mbarriers)) {
    each.fullParities = parities[2 * index];
    each.emptyParities = parities[2 * index + 1];
  }
}

Type Distributor::getCarriedType(Value tile) {
  // Narrow elements that share a hardware register must stay together, or the
  // loop would split and rejoin them on every trip.
  Type element = getElementTypeOrSelf(tile);
  const RegisterLayout &layout = layouts.get(tile);
  // On AMD's chips, so must the registers of one instruction or load.
  if (layouts.getChip().vendor == Vendor::Amd) {
    Value yielded =
        cast<scf::ForOp>(tile.getDefiningOp())
            .getYieldedValues()[cast<OpResult>(tile).getResultNumber()];
    if (auto mma = yielded.getDefiningOp<tile::MmaOp>())
      return VectorType::get(mma.getTableRow().acc.getNumRegisters(), element);
    if (auto load = yielded.getDefiningOp<tile::LoadOp>();
        load && fillsItsBytes(element))
      return ThreadBuilder::getRunType(
          element, std::min(static_cast<int64_t>(load.getWidth()),
                            layout.getRunLength(load.getMinorDim())));
  }
  int64_t run = std::max(layout.getRunLength(0), layout.getRunLength(1));
  int64_t packed = fillsItsBytes(element) ? 4 / getByteWidth(element) : 1;
  return ThreadBuilder::getRunType(element,
                                   packed > 1 && run >= packed ? packed : 1);
}

static int64_t countElements(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

/// Whether two such numbers add up within an i32.
static bool isSmallConstant(Value value) {
  return static_cast<uint64_t>(getConstantIntValue(value).value_or(-1)) <
         tile::kMaxShortLoop;
}

/// A 64-bit counter takes two instructions for every one.
static void narrow(ThreadBuilder &b, std::array<Value, 3> &bounds) {
  for (Value &bound : bounds)
    bound = b.createOrFold<arith::IndexCastOp>(b.getI32Type(), bound);
}

/// Whether `test` compares a loop's counter, a few steps on, with its bound.
static bool looksAhead(arith::CmpIOp test) {
  auto loop = test->getParentOfType<scf::ForOp>();
  auto ahead = test.getLhs().getDefiningOp<arith::AddIOp>();
  return loop && ahead && test.getRhs() == loop.getUpperBound() &&
         test.getRhs().getType().isIndex() &&
         ahead.getLhs() == loop.getInductionVar() &&
         isSmallConstant(ahead.getRhs());
}

void Distributor::emitScalar(Operation *op) {
  Operation *copy = b.clone(*op, scalars);
  auto test = dyn_cast<arith::CmpIOp>(op);
  if (!test || !kernel.getShortLoops() || !looksAhead(test))
    return;
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(copy);
  for (OpOperand &operand : copy->getOpOperands())
    operand.set(arith::IndexCastOp::create(b, b.getI32Type(), operand.get()));
}

scf::ForOp Distributor::openLoop(Value counter, std::array<Value, 3> bounds,
                                 ValueRange inits) {
  auto loop =
      scf::ForOp::create(b, bounds[0], bounds[1], bounds[2], inits,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  b.setInsertionPointToStart(loop.getBody());
  scalars.map(counter, counter.getType() != bounds[0].getType()
                           ? arith::IndexCastUIOp::create(
                                 b, b.getIndexType(), loop.getInductionVar())
                           : loop.getInductionVar());
  return loop;
}

SmallVector<Value> Distributor::flatten(ValueRange values, scf::ForOp loop) {
  SmallVector<Value> pieces;
  for (auto [value, result] : llvm::zip(values, loop.getResults())) {
    if (!isa<VectorType>(value.getType())) {
      pieces.push_back(scalars.lookup(value));
    } else if (role != Role::Producer) {
      Fragment fragment = getFragment(value, layouts.get(result));
      Type type = getCarriedType(result);
      for (ArrayRef<Value> rest = fragment; !rest.empty();
           rest = rest.drop_front(countElements(type)))
        pieces.push_back(b.pack(type, rest.take_front(countElements(type))));
    }
  }
  pieces.append(getParities());
  return pieces;
}

void Distributor::bind(ValueRange values, ValueRange pieces) {
  auto piece = pieces.begin();
  for (Value value : values) {
    if (!isa<VectorType>(value.getType())) {
      scalars.map(value, *piece++);
    } else if (role != Role::Producer) {
      Fragment &fragment = fragments[value] = {};
      while (std::ssize(fragment) < layouts.get(value).getNumRegisters())
        llvm::append_range(fragment, b.unpack(*piece++));
    }
  }
  setParities(pieces);
}

void Distributor::emit(scf::ForOp op) {
  std::array bounds = {op.getLowerBound(), op.getUpperBound(), op.getStep()};
  bool isShort =
      op.getInductionVar().getType().isIndex() &&
      (kernel.getShortLoops() || llvm::all_of(bounds, isSmallConstant));
  std::optional<APInt> trips = op.getStaticTripCount();
  for (Value &bound : bounds)
    bound = scalars.lookup(bound);
  SmallVector<Value> inits = flatten(op.getInitArgs(), op);

  // ptxas serialises wgmmas if it puts a move of an accumulator among them. It
  // does so when it removes a loop of one trip, so that gets a bound it cannot
  // see; and where a loop may be skipped, so that ends with a wait of its own.
  auto wgmmas = op.getOps<tile::WgmmaOp>();
  bool multiplies = role != Role::Producer && !wgmmas.empty();
  if (multiplies && isShort && trips && trips->isOne())
    bounds[1] = outliner.passOpaquely(*getConstantIntValue(op.getUpperBound()));
  if (isShort)
    narrow(b, bounds);
  // This shows LLVM that the counter cannot wrap, so that addresses step too.
  if (isShort && kernel.getShortLoops())
    bounds[1] = b.createOrFold<arith::MinSIOp>(bounds[1],
                                               b.getI32(tile::kMaxShortLoop));
  scf::IfOp guard;
  if (multiplies && (*wgmmas.begin()).getInFlight() &&
      (!trips || trips->ule(1))) {
    Value runs =
        arith::CmpIOp::create(b,
                              op.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                  : arith::CmpIPredicate::slt,
                              bounds[0], bounds[1]);
    guard = scf::IfOp::create(b, ValueRange(inits).getTypes(), runs,
                              /*addThenBlock=*/true, /*addElseBlock=*/true);
    b.setInsertionPointToStart(guard.elseBlock());
    scf::YieldOp::create(b, inits);
    b.setInsertionPointToStart(guard.thenBlock());
  }

  scf::ForOp loop = openLoop(op.getInductionVar(), bounds, inits);
  loop.setUnsignedCmp(op.getUnsignedCmp());
  bind(op.getRegionIterArgs(), loop.getRegionIterArgs());
  size_t groupsBefore = groupTokens.size();
  emit(*op.getBody());
  groupTokens.truncate(groupsBefore);
  copyTokens.clear();
  scf::YieldOp::create(b, flatten(op.getYieldedValues(), op));
  if (kernel.getInterleaved()) {
    int64_t slices = 0;
    for (auto mma : op.getOps<tile::MmaOp>())
      slices += tile::getShape(mma.getRhs()).row / mma.getTableRow().getK();
    if (slices)
      interleave(b, *loop.getBody(), slices);
  }
  b.setInsertionPointAfter(loop);
  bind(op.getResults(), loop.getResults());
  if (!guard)
    return;

  for (auto [yielded, result] :
       llvm::zip(op.getYieldedValues(), op.getResults()))
    if (yielded.getDefiningOp<tile::WgmmaOp>())
      fragments[result] = emitWgmmaWait(b, fragments[result]);
  scf::YieldOp::create(b, flatten(op.getResults(), op));
  b.setInsertionPointAfter(guard);
  bind(op.getResults(), guard.getResults());
}

void Distributor::emit(scf::IfOp op) {
  bool hasWork = false;
  op.walk([&](Operation *inner) {
    hasWork |= isa_and_present<tile::TileDialect>(inner->getDialect()) &&
               (isInRole(inner) || barriers.contains(inner));
  });
  if (!hasWork)
    return;
  SmallVector<Value> before = getParities();
  auto branch = scf::IfOp::create(b, ValueRange(before).getTypes(),
                                  scalars.lookup(op.getCondition()),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  size_t groupsBefore = groupTokens.size();
  for (auto [source, built] :
       llvm::zip(op->getRegions(), branch->getRegions())) {
    b.setInsertionPointToStart(&built.front());
    setParities(before);
    if (!source.empty())
      emit(source.front());
    groupTokens.truncate(groupsBefore);
    copyTokens.clear();
    scf::YieldOp::create(b, getParities());
  }
  b.setInsertionPointAfter(branch);
  setParities(branch.getResults());
}

bool Distributor::isInRole(Operation *op) {
  auto copy = dyn_cast<tile::CopyOp>(op);
  auto acquire = dyn_cast<tile::AcquireOp>(op);
  if ((copy && copy.usesTma()) || (acquire && getMbarriers(acquire.getRings())))
    return role != Role::Consumer;
  return role != Role::Producer ||
         (!isa_and_present<tile::TileDialect>(op->getDialect()) &&
          llvm::none_of(op->getResultTypes(), llvm::IsaPred<VectorType>));
}

void Distributor::emit(Block &block) {
  for (Operation &op : block) {
    b.setLoc(op.getLoc());
    bool takesScratch =
        isStoring && shared.offsets.contains(&op) && !isa<tile::RingOp>(op);
    if (role != Role::Producer && takesScratch)
      waitForTensorStores(b);
    if (role != Role::Producer && (takesScratch || barriers.contains(&op)))
      b.barrier(/*ordersGlobal=*/isa<tile::GlobalAccess>(op));
    if (auto loop = dyn_cast<scf::ForOp>(op))
      emit(loop);
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      emit(branch);
    else if (!isa<scf::YieldOp>(op) && isInRole(&op))
      emitTileOp(&op);
  }
}

void Distributor::emitProgram(Role part) {
  role = part;
  SmallVector<Value> parities = getParities();
  if (kernel.getResident()) {
    Value first = scalars.lookup(kernel.getBody()->getArgument(0));
    Value end = kernel.getGrid().front();
    std::array<Value, 3> bounds = {
        first, outliner.pass(b, end),
        gpu::GridDimOp::create(b, gpu::Dimension::x)};
    if (isSmallConstant(end))
      narrow(b, bounds);
    scf::ForOp loop =
        openLoop(kernel.getBody()->getArgument(0), bounds, parities);
    setParities(loop.getRegionIterArgs());
    isStoring = !shared.stagings.empty();
    emit(*kernel.getBody());
    scf::YieldOp::create(b, getParities());
    b.setInsertionPointAfter(loop);
    scalars.map(kernel.getBody()->getArgument(0), first);
    setParities(loop.getResults());
  } else {
    emit(*kernel.getBody());
  }

  // Shared memory must outlive all that uses it.
  b.setLoc(kernel.getLoc());
  if (role != Role::Consumer)
    for (Mbarriers &each : mbarriers)
      each.drain();
  if (role != Role::Producer && isStoring)
    waitForTensorStores(b);
  setParities(parities);
}

void Distributor::emitRoles() {
  if (!roles.producers) {
    emitProgram(Role::Whole);
    return;
  }
  if (roles.consumerRegisters)
    outliner.fixEntryRegisters();
  auto compareWarp = [&](arith::CmpIPredicate predicate) {
    return arith::CmpIOp::create(b, predicate, b.getWarp(),
                                 b.getI32(roles.consumers));
  };
  auto branch = scf::IfOp::create(b, compareWarp(arith::CmpIPredicate::uge),
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);

  // One warp produces; the rest of its warpgroup only gives up registers.
  b.setInsertionPoint(branch.thenYield());
  b.setRegisters(roles.producerRegisters, /*raises=*/false);
  b.when(compareWarp(arith::CmpIPredicate::eq), nullptr, [&] {
    b.setScope(1);
    emitProgram(Role::Producer);
    return Value();
  });

  b.setInsertionPoint(branch.elseYield());
  b.setRegisters(roles.consumerRegisters, /*raises=*/true);
  b.setScope(roles.consumers);
  emitProgram(Role::Consumer);
}

void Distributor::setUpTma() {
  // A pipeline's copies to one ring share a map.
  SmallVector<tile::GlobalAccess> owners;
  kernel.walk([&](tile::GlobalAccess access) {
    if (!access.usesTma())
      return;
    auto copy = dyn_cast<tile::CopyOp>(access.getOperation());
    for (tile::GlobalAccess owner : owners) {
      auto other = dyn_cast<tile::CopyOp>(owner.getOperation());
      if (copy && other && copy.getRing() == other.getRing() &&
          copy.getMemref() == other.getMemref() &&
          llvm::equal(copy.getExtents(), other.getExtents()) &&
          copy.getDims() == other.getDims() &&
          splitIntoBoxes(copy).box == splitIntoBoxes(other).box) {
        tensorMaps[copy] = tensorMaps.lookup(other);
        return;
      }
    }
    SharedLayout layout = copy ? tile::getRingOp(copy.getRing()).getLayout()
                               : shared.stagings.at(access).buffer;
    Coord box =
        copy ? splitIntoBoxes(copy).box : shared.stagings.at(access).box;
    tensorMaps[access] = outliner.passTensorMap(
        buildTensorMap(outliner.getHost(), access, layout, box));
    owners.push_back(access);
  });
  if (owners.empty())
    return;

  int64_t offset = shared.barrierOffset;
  for (const MbarrierGroup &group : shared.mbarrierGroups) {
    mbarriers.emplace_back(b, group, offset, roles.consumers,
                           kernel.getClusterSize(), roles.producers > 0);
    offset += group.getBarrierBytes();
  }
  b.asLeader([&] {
    for (tile::GlobalAccess owner : owners)
      prefetchTensorMap(b, tensorMaps.lookup(owner));
    for (Mbarriers &each : mbarriers)
      each.initialize();
  });
  if (!mbarriers.empty())
    publishMbarriers(b, kernel.getClustered());
}

/// Erases what no launch needs. Looking into the other kernels too would make a
/// model's time quadratic in its layers.
static void tidyHost(RewriterBase &rewriter, Operation *host) {
  SmallVector<Operation *> ops;
  host->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!op->getNumRegions())
      ops.push_back(op);
    return isa<tile::KernelOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  SmallVector<Value> allocations;
  for (Operation *op : llvm::reverse(ops)) {
    if (isOpTriviallyDead(op))
      rewriter.eraseOp(op);
    else if (isa<memref::AllocOp>(op))
      allocations.push_back(op->getResult(0));
  }
  // Such as a pooling's window, which is there only for its shape.
  for (Value allocation : allocations)
    eraseIfUnused(rewriter, allocation);
}

Operation *Distributor::run(RewriterBase &rewriter) {
  outliner.bindCaptures(b, scalars, buffers);
  setUpTma();
  emitRoles();
  gpu::ReturnOp::create(b);
  Operation *host = kernel->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
  Operation *function = outliner.finish(rewriter);
  tidyHost(rewriter, host);
  expandDecompression(rewriter, function);
  eraseDeadOps(rewriter, function);
  return function;
}

static tile::GlobalAccess findMisusedView(tile::KernelOp kernel) {
  tile::GlobalAccess found;
  kernel.walk([&](tile::GlobalAccess access) {
    tile::UnfoldOp view = tile::getUnfoldOp(access);
    if (view &&
        (access.usesTma() || (view.getAdds() && !isa<tile::StoreOp>(access))))
      found = access;
  });
  return found;
}

PlannedRewrite heddle::planDistribute(tile::KernelOp kernel) {
  llvm::Expected<LayoutAssignment> layouts = LayoutAssignment::compute(kernel);
  if (!layouts)
    return layouts.takeError();
  llvm::Expected<SharedMemoryPlan> shared = planSharedMemory(kernel, *layouts);
  if (!shared)
    return shared.takeError();
  llvm::Expected<WarpRoles> roles =
      planWarpRoles(kernel, layouts->getChip(), kernel.getProducerRegisters());
  if (!roles)
    return roles.takeError();
  if (!kernel->getParentOfType<ModuleOp>())
    return refuse(kernel, "this kernel has no module to be outlined into");
  llvm::SetVector<Value> captures;
  getUsedValuesDefinedAbove(kernel.getRegion(), captures);
  tile::GlobalAccess stray;
  kernel.walk([&](tile::GlobalAccess access) {
    if (!captures.contains(access.getMemref()))
      stray = access;
  });
  if (tile::GlobalAccess misuse = findMisusedView(kernel))
    return refuse(
        misuse,
        "a view that adds can only be stored to, and TMA takes no tile.unfold");
  if (stray)
    return refuse(stray,
                  "a global access needs a memref made outside its kernel");

  return [kernel, layouts = std::move(*layouts), shared = std::move(*shared),
          roles = *roles](RewriterBase &rewriter) {
    return SmallVector<Operation *>{
        Distributor(kernel, layouts, shared, roles).run(rewriter)};
  };
}
