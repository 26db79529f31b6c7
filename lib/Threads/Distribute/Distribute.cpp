//===- Distribute.cpp - From tiles to threads -----------------------------===//

#include "Support/Refusal.h"
#include "Threads/Distribute/Distributor.h"
#include "Threads/Distribute/TargetEmitter.h"
#include "Threads/Steps.h"
#include "Tile/Analysis/Barriers.h"
#include "Tile/Analysis/StageTable.h"
#include "Tile/Steps/LoadMetadata.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace heddle;

Distributor::Distributor(tile::KernelOp kernel, const LayoutAssignment &layouts,
                         const SharedMemoryPlan &shared, WarpRoles roles)
    : KernelState(kernel, layouts, shared, roles),
      barriers(placeBarriers(kernel, layouts)) {
  b.getTarget().moveBarriers(barriers, layouts);
  kernel.walk([&](tile::GlobalAccess access) {
    std::unique_ptr<CopyEmitter> &engine = engines[tile::getEngine(access)];
    if (!engine)
      engine = CopyEngine::of(access).createEmitter(*this);
  });
}

SmallVector<std::reference_wrapper<CopyEmitter>, 4> Distributor::getEngines() {
  return llvm::map_to_vector<4>(
      engines, [](auto &entry) { return std::ref(*entry.second); });
}

SmallVector<Value> Distributor::getCarried() {
  SmallVector<Value> values;
  for (CopyEmitter &engine : getEngines())
    for (Value *value : engine.getCarried())
      values.push_back(*value);
  return values;
}

/// The engines' are the last of `values`.
void Distributor::setCarried(ValueRange values) {
  auto next = values.take_back(getCarried().size()).begin();
  for (CopyEmitter &engine : getEngines())
    for (Value *value : engine.getCarried())
      *value = *next++;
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
      Type type = b.getTarget().getCarriedType(result, layouts.get(result));
      for (ArrayRef<Value> rest = fragment; !rest.empty();
           rest = rest.drop_front(countElements(type)))
        pieces.push_back(b.pack(type, rest.take_front(countElements(type))));
    }
  }
  pieces.append(getCarried());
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
  setCarried(pieces);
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
  auto products = llvm::filter_to_vector(
      op.getOps<tile::MatrixProduct>(),
      [](tile::MatrixProduct product) { return product.isAsynchronous(); });
  bool multiplies = role != Role::Producer && !products.empty();
  if (multiplies && isShort && trips && trips->isOne())
    bounds[1] = outliner.passOpaquely(*getConstantIntValue(op.getUpperBound()));
  if (isShort)
    narrow(b, bounds);
  // This shows LLVM that the counter cannot wrap, so that addresses step too.
  if (isShort && kernel.getShortLoops())
    bounds[1] = b.createOrFold<arith::MinSIOp>(bounds[1],
                                               b.getI32(tile::kMaxShortLoop));
  scf::IfOp guard;
  if (multiplies && products.front().getInFlight() &&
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
  emitRegion(*op.getBody());
  scf::YieldOp::create(b, flatten(op.getYieldedValues(), op));
  b.getTarget().finishLoop(b, op, loop);
  b.setInsertionPointAfter(loop);
  bind(op.getResults(), loop.getResults());
  if (!guard)
    return;

  for (auto [yielded, result] :
       llvm::zip(op.getYieldedValues(), op.getResults()))
    if (llvm::is_contained(products,
                           yielded.getDefiningOp<tile::MatrixProduct>()))
      fragments[result] = b.getTarget().emitProductWait(b, fragments[result]);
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
  SmallVector<Value> before = getCarried();
  auto branch = scf::IfOp::create(b, ValueRange(before).getTypes(),
                                  scalars.lookup(op.getCondition()),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (auto [source, built] :
       llvm::zip(op->getRegions(), branch->getRegions())) {
    b.setInsertionPointToStart(&built.front());
    setCarried(before);
    if (!source.empty())
      emitRegion(source.front());
    scf::YieldOp::create(b, getCarried());
  }
  b.setInsertionPointAfter(branch);
  setCarried(branch.getResults());
}

bool Distributor::isInRole(Operation *op) {
  auto copy = dyn_cast<tile::CopyOp>(op);
  auto acquire = dyn_cast<tile::AcquireOp>(op);
  if ((copy && hasMbarriers(copy.getRing())) ||
      (acquire && llvm::any_of(acquire.getRings(), hasMbarriers)))
    return role != Role::Consumer;
  return role != Role::Producer ||
         (!isa_and_present<tile::TileDialect>(op->getDialect()) &&
          llvm::none_of(op->getResultTypes(), llvm::IsaPred<VectorType>));
}

void Distributor::emit(Block &block) {
  for (Operation &op : block) {
    b.setLoc(op.getLoc());
    bool needsBarrier = barriers.contains(&op);
    if (role != Role::Producer && shared.offsets.contains(&op) &&
        !isa<tile::RingOp>(op))
      for (CopyEmitter &engine : getEngines())
        needsBarrier |= engine.freeScratch();
    if (role != Role::Producer && needsBarrier)
      b.barrier(/*ordersGlobal=*/isa<tile::GlobalAccess>(op));
    if (auto loop = dyn_cast<scf::ForOp>(op))
      emit(loop);
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      emit(branch);
    else if (!isa<scf::YieldOp>(op) && isInRole(&op))
      emitTileOp(&op);
  }
}

void Distributor::emitRegion(Block &block) {
  for (CopyEmitter &engine : getEngines())
    engine.enterRegion();
  emit(block);
  for (CopyEmitter &engine : getEngines())
    engine.leaveRegion();
}

void Distributor::emitProgram(Role part) {
  role = part;
  SmallVector<Value> carried = getCarried();
  if (kernel.getResident()) {
    Value first = scalars.lookup(kernel.getBody()->getArgument(0));
    Value end = kernel.getGrid().front();
    std::array<Value, 3> bounds = {
        first, outliner.pass(b, end),
        gpu::GridDimOp::create(b, gpu::Dimension::x)};
    if (isSmallConstant(end))
      narrow(b, bounds);
    scf::ForOp loop =
        openLoop(kernel.getBody()->getArgument(0), bounds, carried);
    setCarried(loop.getRegionIterArgs());
    emit(*kernel.getBody());
    scf::YieldOp::create(b, getCarried());
    b.setInsertionPointAfter(loop);
    scalars.map(kernel.getBody()->getArgument(0), first);
    setCarried(loop.getResults());
  } else {
    emit(*kernel.getBody());
  }

  b.setLoc(kernel.getLoc());
  for (CopyEmitter &engine : getEngines())
    engine.finish();
  setCarried(carried);
}

void Distributor::emitRoles() {
  if (!roles.producers) {
    emitProgram(Role::Whole);
    return;
  }
  auto compareWarp = [&](arith::CmpIPredicate predicate) {
    return arith::CmpIOp::create(b, predicate, b.getWarp(),
                                 b.getI32(roles.consumers));
  };
  auto branch = scf::IfOp::create(b, compareWarp(arith::CmpIPredicate::uge),
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);

  // One warp produces; the rest of its warpgroup only gives up registers.
  b.setInsertionPoint(branch.thenYield());
  b.getTarget().setRegisters(b, roles.producerRegisters, /*raises=*/false);
  b.when(compareWarp(arith::CmpIPredicate::eq), nullptr, [&] {
    b.setScope(1);
    emitProgram(Role::Producer);
    return Value();
  });

  b.setInsertionPoint(branch.elseYield());
  b.getTarget().setRegisters(b, roles.consumerRegisters, /*raises=*/true);
  b.setScope(roles.consumers);
  emitProgram(Role::Consumer);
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
  for (CopyEmitter &engine : getEngines())
    engine.setUp();
  emitRoles();
  gpu::ReturnOp::create(b);
  b.getTarget().finishKernel(kernel, roles, outliner.getFunction());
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
  tile::CopyOp waiting;
  kernel.walk([&](tile::CopyOp copy) {
    waiting = copy->hasAttr(kStagesAttr) ? copy : waiting;
  });
  if (waiting)
    return refuse(
        waiting,
        "this copy has been given stages, but another in its loop has not",
        {"pipeline the other copies too, or the loop"});
  if (stray)
    return refuse(stray,
                  "a global access needs a memref made outside its kernel");

  return [kernel, layouts = std::move(*layouts), shared = std::move(*shared),
          roles = *roles](RewriterBase &rewriter) {
    return SmallVector<Operation *>{
        Distributor(kernel, layouts, shared, roles).run(rewriter)};
  };
}
