//===- Distribute.cpp - From tiles to threads -----------------------------===//

#include "Analysis/Barriers.h"
#include "Analysis/SharedMemory.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Transforms/Distribute/MatrixOps.h"
#include "Transforms/Distribute/Outline.h"
#include "Transforms/Distribute/SharedMemory.h"
#include "Transforms/Steps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;

namespace {
/// Rewrites a block's program, op by op, as the program of each of its threads.
class Distributor {
public:
  Distributor(tile::KernelOp kernel, const LayoutAssignment &layouts,
              const SharedMemoryPlan &shared)
      : kernel(kernel), layouts(layouts), shared(shared),
        barriers(placeBarriers(kernel, layouts)),
        outliner(kernel, layouts.getBlock().getNumThreads(), shared.bytes),
        b(kernel.getLoc(), outliner.getBody(),
          layouts.getBlock().getNumThreads()) {}

  Operation *run(RewriterBase &rewriter);

private:
  void emit(Block &block);
  void emit(scf::ForOp op);
  void emit(tile::RingOp op);
  void emit(tile::LoadOp op);
  void emit(tile::StoreOp op);
  void emit(tile::CopyOp op);
  void emit(tile::CommitOp op);
  void emit(tile::WaitOp op);
  void emit(tile::ReadOp op);
  void emit(tile::WriteOp op);
  void emit(tile::ExchangeOp op);
  void emit(tile::CoordinateOp op);
  void emitProduct(Operation *op);
  void emitOther(Operation *op);

  Fragment getFragment(Value tile, const RegisterLayout &layout);
  GlobalWindow getWindow(tile::GlobalAccess access);
  SharedSlot getSlot(Value ring, Value slot);
  Value viewShared(Operation *owner, Type element, int64_t elements);
  /// The type of the pieces in which a loop carries `tile`.
  Type getCarriedType(Value tile);

  tile::KernelOp kernel;
  const LayoutAssignment &layouts;
  const SharedMemoryPlan &shared;
  llvm::DenseSet<Operation *> barriers;
  Outliner outliner;
  ThreadBuilder b;

  IRMapping scalars;
  DenseMap<Value, Fragment> fragments;
  DenseMap<Value, FlatBuffer> buffers;
  /// The tokens in scope: of uncommitted copies, and of groups, oldest first.
  SmallVector<Value> copyTokens, groupTokens;
};
} // namespace

Fragment Distributor::getFragment(Value tile, const RegisterLayout &layout) {
  if (!isUniform(tile))
    return fragments.at(tile);
  SplatElementsAttr splat;
  Value scalar = matchPattern(tile, m_Constant(&splat))
                     ? b.getConstant(splat.getSplatValue<TypedAttr>())
                     : scalars.lookup(tile.getDefiningOp()->getOperand(0));
  return Fragment(layout.getNumRegisters(), scalar);
}

GlobalWindow Distributor::getWindow(tile::GlobalAccess access) {
  return {b, access, buffers.at(access.getMemref()), scalars,
          layouts.get(access)};
}

SharedSlot Distributor::getSlot(Value ring, Value slot) {
  SharedLayout layout = tile::getRingOp(ring).getLayout();
  Value start = b.createOrFold<arith::MulIOp>(scalars.lookup(slot),
                                              b.getI32(layout.shape.product()));
  return {b, scalars.lookup(ring), start, layout};
}

Value Distributor::viewShared(Operation *owner, Type element,
                              int64_t elements) {
  return b.atStart([&] {
    Value bytes = outliner.getSharedMemory(b);
    auto type = cast<MemRefType>(bytes.getType()).clone({elements}, element);
    return memref::ViewOp::create(
        b, type, bytes, b.getIndex(shared.offsets.at(owner)), ValueRange());
  });
}

Type Distributor::getCarriedType(Value tile) {
  // Narrow elements that share a hardware register must stay together, or the
  // loop would split and rejoin them on every trip.
  Type element = getElementTypeOrSelf(tile);
  const RegisterLayout &layout = layouts.get(tile);
  int64_t run = std::max(layout.getRunLength(0), layout.getRunLength(1));
  int64_t packed = fillsItsBytes(element) ? 4 / getByteWidth(element) : 1;
  return ThreadBuilder::getRunType(element,
                                   packed > 1 && run >= packed ? packed : 1);
}

static int64_t countElements(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

void Distributor::emit(scf::ForOp op) {
  auto flatten = [&](ValueRange values) {
    SmallVector<Value> pieces;
    for (auto [value, result] : llvm::zip(values, op.getResults())) {
      if (!isa<VectorType>(value.getType())) {
        pieces.push_back(scalars.lookup(value));
        continue;
      }
      Fragment fragment = getFragment(value, layouts.get(result));
      Type type = getCarriedType(result);
      for (ArrayRef<Value> rest = fragment; !rest.empty();
           rest = rest.drop_front(countElements(type)))
        pieces.push_back(b.pack(type, rest.take_front(countElements(type))));
    }
    return pieces;
  };
  auto bind = [&](ValueRange values, ValueRange pieces) {
    auto piece = pieces.begin();
    for (Value value : values) {
      if (!isa<VectorType>(value.getType())) {
        scalars.map(value, *piece++);
        continue;
      }
      Fragment &fragment = fragments[value];
      while (std::ssize(fragment) < layouts.get(value).getNumRegisters())
        llvm::append_range(fragment, b.unpack(*piece++));
    }
  };

  auto loop = scf::ForOp::create(
      b, scalars.lookup(op.getLowerBound()), scalars.lookup(op.getUpperBound()),
      scalars.lookup(op.getStep()), flatten(op.getInitArgs()),
      [](OpBuilder &, Location, Value, ValueRange) {}, op.getUnsignedCmp());
  b.setInsertionPointToStart(loop.getBody());
  scalars.map(op.getInductionVar(), loop.getInductionVar());
  bind(op.getRegionIterArgs(), loop.getRegionIterArgs());
  size_t groupsBefore = groupTokens.size();
  emit(*op.getBody());
  groupTokens.truncate(groupsBefore);
  copyTokens.clear();
  scf::YieldOp::create(b, flatten(op.getYieldedValues()));
  b.setInsertionPointAfter(loop);
  bind(op.getResults(), loop.getResults());
}

void Distributor::emit(tile::RingOp op) {
  scalars.map(op.getResult(), viewShared(op, op.getType().getElementType(),
                                         op.getType().getNumElements()));
}

void Distributor::emit(tile::LoadOp op) {
  fragments[op] = getWindow(op).load();
}

void Distributor::emit(tile::StoreOp op) {
  getWindow(op).store(
      getFragment(op.getValue(), layouts.get(tile::GlobalAccess(op))));
}

void Distributor::emit(tile::CopyOp op) {
  RegisterLayout layout = layouts.get(tile::GlobalAccess(op));
  GlobalWindow source = getWindow(op);
  SharedSlot slot = getSlot(op.getRing(), op.getSlot());
  if (op.getAsync())
    llvm::append_range(copyTokens,
                       slot.copyAsync(source, layout, op.getBypassL1()));
  else
    slot.write(source.load(), layout);
}

void Distributor::emit(tile::CommitOp op) {
  groupTokens.push_back(nvgpu::DeviceAsyncCreateGroupOp::create(
      b, b.getType<nvgpu::DeviceAsyncTokenType>(),
      std::exchange(copyTokens, {})));
}

void Distributor::emit(tile::WaitOp op) {
  if (!op.getPending())
    return;
  // The count decides what is waited for, but the op must name a group too.
  if (groupTokens.empty())
    emit(tile::CommitOp());
  size_t skipped = std::min<size_t>(*op.getPending(), groupTokens.size() - 1);
  nvgpu::DeviceAsyncWaitOp::create(
      b, ArrayRef(groupTokens).drop_back(skipped).back(),
      b.getI32IntegerAttr(static_cast<int32_t>(*op.getPending())));
}

void Distributor::emit(tile::ReadOp op) {
  fragments[op] =
      getSlot(op.getRing(), op.getSlot())
          .read(layouts.getTransfer(op), tile::toCoord(op.getOrigin()));
}

void Distributor::emit(tile::WriteOp op) {
  RegisterLayout layout = layouts.get(op);
  getSlot(op.getRing(), op.getSlot())
      .write(getFragment(op.getValue(), layout), layout);
}

void Distributor::emit(tile::ExchangeOp op) {
  const Exchange &plan = layouts.getExchange(op);
  Value scratch = viewShared(op, op.getType().getElementType(),
                             plan.scratch.shape.product());
  Fragment result = exchange(b, plan, scratch, fragments.at(op.getSource()),
                             layouts.get(op.getSource()));
  fragments[op] = std::move(result);
}

void Distributor::emit(tile::CoordinateOp op) {
  const RegisterLayout &layout = layouts.get(op.getResult());
  Value own = b.createOrFold<arith::IndexCastUIOp>(
      b.getIndexType(), b.getThreadPosition(layout, op.getDim()));
  for (int64_t reg : llvm::seq(layout.getNumRegisters()))
    fragments[op].push_back(b.createOrFold<arith::AddIOp>(
        own, b.getIndex(layout.getPosition(reg)[op.getDim()])));
}

void Distributor::emitProduct(Operation *op) {
  ProductOperands operands{{}, layouts.getOperandLayouts(op)};
  for (unsigned i : {0, 1, 2})
    operands.fragments[i] = getFragment(op->getOperand(i), operands.layouts[i]);
  auto mma = dyn_cast<tile::MmaOp>(op);
  fragments[op->getResult(0)] =
      mma ? emitMatrixProduct(b, mma.getTableRow(), operands)
          : emitScalarProduct(b, operands,
                              cast<vector::ContractionOp>(op).getKind() ==
                                  vector::CombiningKind::OR);
}

void Distributor::emitOther(Operation *op) {
  // These only place barriers.
  if (isa<tile::AcquireOp, tile::ReleaseOp, scf::YieldOp>(op))
    return;
  if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<VectorType>)) {
    b.clone(*op, scalars);
    return;
  }
  if (isUniform(op->getResult(0)))
    return;

  const RegisterLayout &layout = layouts.get(op->getResult(0));
  auto inputs = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return isa<VectorType>(operand.getType())
               ? getFragment(operand, layout)
               : Fragment(layout.getNumRegisters(), scalars.lookup(operand));
  });
  auto types = llvm::map_to_vector(op->getResultTypes(), [](Type type) {
    return getElementTypeOrSelf(type);
  });
  for (int64_t reg : llvm::seq(layout.getNumRegisters())) {
    Operation *scalar = b.OpBuilder::create(
        op->getLoc(), op->getName().getIdentifier(),
        llvm::map_to_vector(inputs,
                            [&](Fragment &input) { return input[reg]; }),
        types, op->getAttrs());
    for (auto [tile, value] : llvm::zip(op->getResults(), scalar->getResults()))
      fragments[tile].push_back(value);
  }
}

void Distributor::emit(Block &block) {
  for (Operation &op : block) {
    b.setLoc(op.getLoc());
    if (barriers.contains(&op))
      gpu::BarrierOp::create(b);
    TypeSwitch<Operation *>(&op)
        .Case<scf::ForOp, tile::RingOp, tile::LoadOp, tile::StoreOp,
              tile::CopyOp, tile::CommitOp, tile::WaitOp, tile::ReadOp,
              tile::WriteOp, tile::ExchangeOp, tile::CoordinateOp>(
            [&](auto typed) { emit(typed); })
        .Case<tile::MmaOp, vector::ContractionOp>(
            [&](Operation *product) { emitProduct(product); })
        .Default([&](Operation *other) { emitOther(other); });
  }
}

Operation *Distributor::run(RewriterBase &rewriter) {
  outliner.bindCaptures(b, scalars, buffers);
  emit(*kernel.getBody());
  gpu::ReturnOp::create(b);
  Operation *host = kernel->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
  Operation *function = outliner.finish(rewriter);
  eraseDeadOps(rewriter, host);
  eraseDeadOps(rewriter, function);
  return function;
}

PlannedRewrite heddle::planDistribute(tile::KernelOp kernel) {
  llvm::Expected<LayoutAssignment> layouts = LayoutAssignment::compute(kernel);
  if (!layouts)
    return layouts.takeError();
  llvm::Expected<SharedMemoryPlan> shared = planSharedMemory(kernel, *layouts);
  if (!shared)
    return shared.takeError();
  if (!kernel->getParentOfType<ModuleOp>())
    return refuse(kernel, "this kernel has no module to be outlined into");
  llvm::SetVector<Value> captures;
  getUsedValuesDefinedAbove(kernel.getRegion(), captures);
  tile::GlobalAccess stray;
  kernel.walk([&](tile::GlobalAccess access) {
    if (!captures.contains(access.getMemref()))
      stray = access;
  });
  if (stray)
    return refuse(stray,
                  "a global access needs a memref made outside its kernel");

  return [kernel, layouts = std::move(*layouts),
          shared = std::move(*shared)](RewriterBase &rewriter) {
    return SmallVector<Operation *>{
        Distributor(kernel, layouts, shared).run(rewriter)};
  };
}
