//===- TileOps.cpp - What each tile op is to a thread ---------------------===//

#include "Support/ModuleTarget.h"
#include "Threads/Distribute/Distributor.h"
#include "Threads/Distribute/EmitWgmma.h"
#include "Threads/Distribute/MatrixOps.h"
#include "Threads/Distribute/PackedF16.h"
#include "Tile/Analysis/RawBuffer.h"
#include "Tile/Analysis/TmaLegality.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;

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

SharedBuffer Distributor::viewShared(Operation *owner, Type element,
                                     int64_t elements) {
  if (!views.contains(owner)) {
    int64_t offset = shared.offsets.at(owner);
    Value bytes = b.getSharedMemory();
    views[owner] = {
        b.atStart([&] {
          auto type =
              cast<MemRefType>(bytes.getType()).clone({elements}, element);
          return memref::ViewOp::create(b, type, bytes, b.getIndex(offset),
                                        ValueRange());
        }),
        offset};
  }
  return views[owner];
}

SharedSlot Distributor::getSlot(Value ring, Value slot) {
  tile::RingOp op = tile::getRingOp(ring);
  SharedLayout layout = op.getLayout();
  Value start = b.createOrFold<arith::MulIOp>(scalars.lookup(slot),
                                              b.getI32(layout.shape.product()));
  return {b,
          viewShared(op, op.getType().getElementType(),
                     op.getType().getNumElements()),
          start, layout};
}

Mbarriers *Distributor::getMbarriers(ValueRange rings) {
  for (Mbarriers &each : mbarriers)
    if (!rings.empty() &&
        llvm::is_contained(each.getGroup().rings, rings.front()))
      return &each;
  return nullptr;
}

void Distributor::emit(tile::LoadOp op) {
  fragments[op] = getWindow(op).load();
}

void Distributor::emit(tile::StoreOp op) {
  RegisterLayout layout = layouts.get(tile::GlobalAccess(op));
  Fragment fragment = getFragment(op.getValue(), layout);
  if (!op.usesTma()) {
    getWindow(op).store(fragment);
    return;
  }
  const Staging &staging = shared.stagings.at(op);
  TensorWindow(b, op, tensorMaps.at(op), scalars)
      .store(fragment, layout, staging,
             viewShared(op, op.getTileType().getElementType(),
                        Staging::kBuffers * staging.buffer.shape.product()));
  isStoring = true;
}

// For the rings that threads fill, these two only place barriers.
void Distributor::emit(tile::AcquireOp op) {
  if (Mbarriers *own = getMbarriers(op.getRings()))
    own->acquire(scalars.lookup(op.getSlot()));
}

void Distributor::emit(tile::ReleaseOp op) {
  if (Mbarriers *own = getMbarriers(op.getRings()))
    own->release(scalars.lookup(op.getSlot()));
}

void Distributor::emit(tile::CopyOp op) {
  if (op.usesTma()) {
    int64_t blocks = op.getMulticast() ? kernel.getClusterSize() : 1;
    Value rank = blocks > 1
                     ? arith::IndexCastOp::create(
                           b, b.getI32Type(),
                           scalars.lookup(kernel.getBody()->getArgument(1)))
                     : Value();
    tile::RingOp ring = tile::getRingOp(op.getRing());
    Value address =
        b.addScaled(b.getSharedAddress(shared.offsets.at(ring)),
                    scalars.lookup(op.getSlot()), ring.getSlotBytes());
    TensorWindow(b, op, tensorMaps.at(op), scalars)
        .load(address, ring.getLayout(), splitIntoBoxes(op),
              getMbarriers(op.getRing())->getFull(scalars.lookup(op.getSlot())),
              rank, blocks);
    return;
  }
  if (op.getAsync() && op.getBuffer()) {
    int64_t width = getLdsLoadWidth(op, layouts.getChip(), layouts.getBlock());
    GlobalWindow source(
        b, op, buffers.at(op.getMemref()), scalars,
        SharedSlot::getStraightLayout(tile::getRingOp(op.getRing()).getLayout(),
                                      width, layouts.getBlock()));
    getSlot(op.getRing(), op.getSlot())
        .loadStraight(source, width, layouts.getBlock());
    return;
  }
  RegisterLayout layout = layouts.get(tile::GlobalAccess(op));
  GlobalWindow source = getWindow(op);
  SharedSlot slot = getSlot(op.getRing(), op.getSlot());
  if (op.getAsync())
    llvm::append_range(copyTokens,
                       slot.copyAsync(source, layout, op.getBypassL1()));
  else
    slot.write(source.load(), {layout});
}

void Distributor::emit(tile::CommitOp op) {
  if (layouts.getChip().vendor == Vendor::Amd)
    return;
  groupTokens.push_back(nvgpu::DeviceAsyncCreateGroupOp::create(
      b, b.getType<nvgpu::DeviceAsyncTokenType>(), copyTokens));
  // With nothing after its name, upstream's parser takes the next result for an
  // operand.
  if (std::exchange(copyTokens, {}).empty())
    groupTokens.back().getDefiningOp()->setAttr("heddle.no_tokens",
                                                b.getUnitAttr());
}

/// The fewest loads to LDS that a wave issues for any group.
static uint64_t countLoadsPerGroup(tile::KernelOp kernel,
                                   const LayoutAssignment &layouts) {
  int64_t fewest = INT32_MAX;
  kernel.walk([&](tile::CommitOp commit) {
    int64_t loads = 0;
    for (Operation *op = commit->getPrevNode();
         op && !isa<tile::CommitOp, scf::ForOp>(op); op = op->getPrevNode())
      if (auto copy = dyn_cast<tile::CopyOp>(op); copy && copy.getAsync())
        loads += copy.getTileType().getNumElements() /
                 layouts.getBlock().getNumThreads() /
                 getLdsLoadWidth(copy, layouts.getChip(), layouts.getBlock());
    fewest = std::min(fewest, loads);
  });
  return fewest;
}

void Distributor::emit(tile::WaitOp op) {
  if (Mbarriers *own = getMbarriers(op.getRings()))
    own->wait(scalars.lookup(op.getSlot()));
  if (op.getPending() && layouts.getChip().vendor == Vendor::Amd) {
    // Loads finish in order, so leaving fewer in flight is always safe.
    constexpr uint64_t kMaxCount = 63;
    uint64_t loads = std::min(std::min(*op.getPending(), kMaxCount) *
                                  countLoadsPerGroup(kernel, layouts),
                              kMaxCount);
    amdgpu::MemoryCounterWaitOp::create(
        b, b.getI32IntegerAttr(static_cast<int32_t>(loads)), nullptr, nullptr,
        nullptr, nullptr);
  } else if (op.getPending()) {
    // The count decides what is waited for, but the op must name a group too.
    if (groupTokens.empty())
      emit(tile::CommitOp());
    size_t skipped = std::min<size_t>(*op.getPending(), groupTokens.size() - 1);
    nvgpu::DeviceAsyncWaitOp::create(
        b, ArrayRef(groupTokens).drop_back(skipped).back(),
        b.getI32IntegerAttr(static_cast<int32_t>(*op.getPending())));
  }
  // wgmma sees what threads have written only through a fence.
  if (!op.getSlot() && llvm::any_of(op.getRings(), [](Value ring) {
        return llvm::any_of(ring.getUsers(), llvm::IsaPred<tile::WgmmaOp>);
      }))
    b.fenceAsyncProxy();
}

void Distributor::emit(tile::WgmmaOp op) {
  const RegisterLayout &layout = layouts.get(op.getResult());
  auto getSource = [&](Value source, Value slot) -> WgmmaSource {
    if (slot)
      return {shared.offsets.at(source.getDefiningOp()), scalars.lookup(slot)};
    RegisterLayout held = isUniform(source) ? LayoutAssignment::getLhsLayout(op)
                                            : layouts.get(source);
    return {.fragment = getFragment(source, held), .layout = held};
  };
  Fragment result = emitWgmma(b, op,
                              {getSource(op.getLhs(), op.getLhsSlot()),
                               getSource(op.getRhs(), op.getRhsSlot())},
                              getFragment(op.getAcc(), layout), layout);
  fragments[op] = std::move(result);
}

void Distributor::emit(tile::WgmmaWaitOp op) {
  Fragment result = emitWgmmaWait(
      b, getFragment(op.getSource(), layouts.get(op.getResult())));
  fragments[op] = std::move(result);
}

void Distributor::emit(tile::ReadOp op) {
  fragments[op] =
      getSlot(op.getRing(), op.getSlot())
          .read(layouts.getTransfer(op), tile::toCoord(op.getOrigin()));
}

void Distributor::emit(tile::WriteOp op) {
  RegisterLayout layout = layouts.get(op);
  getSlot(op.getRing(), op.getSlot())
      .write(getFragment(op.getValue(), layout), {layout});
}

void Distributor::emit(tile::ExchangeOp op) {
  const Exchange &plan = layouts.getExchange(op);
  SharedBuffer scratch = viewShared(op, op.getType().getElementType(),
                                    plan.scratch.shape.product());
  Fragment result =
      exchange(b, plan, scratch, layouts.getBanks(),
               fragments.at(op.getSource()), layouts.get(op.getSource()));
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

void Distributor::emit(tile::ReduceOp op) {
  const RegisterLayout &source = layouts.get(op.getSource()),
                       &column = layouts.get(op.getResult());
  auto combine = [&](Value x, Value y) -> Value {
    if (op.getMaximum())
      return arith::MaxNumFOp::create(b, x, y);
    return arith::AddFOp::create(b, x, y);
  };
  Fragment totals(column.getNumRegisters());
  for (auto [reg, value] : llvm::enumerate(fragments.at(op.getSource()))) {
    Value &total = totals[column.getRegister(
        {source.getPosition(static_cast<int64_t>(reg)).row, 0})];
    total = total ? combine(total, value) : value;
  }
  for (auto [bit, basis] : llvm::enumerate(source.lanes.getBases()))
    for (Value &total : totals)
      if (basis & Coord::mask(1))
        total = combine(total, gpu::ShuffleOp::create(b, total, 1 << bit,
                                                      layouts.getBlock().lanes,
                                                      gpu::ShuffleMode::XOR)
                                   .getShuffleResult());
  fragments[op] = std::move(totals);
}

void Distributor::emitColumnBroadcast(Operation *op) {
  const RegisterLayout &layout = layouts.get(op->getResult(0));
  Value source = op->getOperand(0);
  RegisterLayout column =
      isUniform(source) ? layout.withWholeDim(1, 1) : layouts.get(source);
  Fragment totals = getFragment(source, column);
  for (int64_t reg : llvm::seq(layout.getNumRegisters()))
    fragments[op->getResult(0)].push_back(
        totals[column.getRegister({layout.getPosition(reg).row, 0})]);
}

void Distributor::emitProduct(Operation *op) {
  ProductOperands operands{{}, layouts.getOperandLayouts(op)};
  for (auto [operand, layout, fragment] :
       llvm::zip(op->getOperands(), operands.layouts, operands.fragments)) {
    if (!isUniform(operand))
      layout = layouts.get(operand);
    fragment = getFragment(operand, layout);
  }
  operands.layouts[2] = layouts.get(op->getResult(0));
  auto mma = dyn_cast<tile::MmaOp>(op);
  for (auto [side, metadata] :
       llvm::enumerate(op->getOperands().drop_front(3))) {
    RegisterLayout layout = isUniform(metadata)
                                ? LayoutAssignment::getMetadataLayout(mma, side)
                                : layouts.get(metadata);
    operands.metadataValues.emplace_back(getFragment(metadata, layout), layout);
  }
  fragments[op->getResult(0)] =
      mma ? emitMatrixProduct(b, mma.getTableRow(), operands)
          : emitScalarProduct(b, operands,
                              cast<vector::ContractionOp>(op).getKind() ==
                                  vector::CombiningKind::OR);
}

void Distributor::emitOther(Operation *op) {
  if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<VectorType>)) {
    emitScalar(op);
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
  if (layouts.isMatrixOperand(op->getResult(0))) {
    if (Fragment paired = emitPackedF16(b, op, inputs); !paired.empty()) {
      fragments[op->getResult(0)] = std::move(paired);
      return;
    }
  }
  if (isa<arith::TruncFOp>(op) && layouts.getChip().hasWarpgroups() &&
      inputs[0].front().getType().isF32() && getByteWidth(types[0]) == 2 &&
      inputs[0].size() % 2 == 0) {
    fragments[op->getResult(0)] =
        narrowInPairs(b, cast<arith::TruncFOp>(op), inputs[0]);
    return;
  }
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

void Distributor::emitTileOp(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case<tile::LoadOp, tile::StoreOp, tile::CopyOp, tile::AcquireOp,
            tile::ReleaseOp, tile::CommitOp, tile::WaitOp, tile::ReadOp,
            tile::WriteOp, tile::ExchangeOp, tile::CoordinateOp, tile::ReduceOp,
            tile::WgmmaOp, tile::WgmmaWaitOp>([&](auto typed) { emit(typed); })
      .Case<tile::MmaOp, vector::ContractionOp>(
          [&](Operation *product) { emitProduct(product); })
      .Case([](tile::RingOp) {})
      .Default([&](Operation *other) {
        isColumnBroadcast(other) ? emitColumnBroadcast(other)
                                 : emitOther(other);
      });
}
