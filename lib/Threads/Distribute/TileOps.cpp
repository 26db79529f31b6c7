//===- TileOps.cpp - What each tile op is to a thread ---------------------===//

#include "Threads/Distribute/Distributor.h"
#include "Threads/Distribute/PackedF16.h"
#include "Threads/Distribute/ProductEmitter.h"
#include "Threads/Distribute/TargetEmitter.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;

void Distributor::emit(tile::LoadOp op) {
  fragments[op] = getWindow(op).load();
}

void Distributor::emit(tile::StoreOp op) {
  engines.at(tile::getEngine(op))->emitStore(op);
}

void Distributor::emit(tile::CopyOp op) {
  engines.at(tile::getEngine(op))->emitCopy(op);
}

void Distributor::emit(tile::AcquireOp op) {
  for (CopyEmitter &engine : getEngines())
    engine.emitAcquire(op);
}

void Distributor::emit(tile::ReleaseOp op) {
  for (CopyEmitter &engine : getEngines())
    engine.emitRelease(op);
}

void Distributor::emit(tile::CommitOp) {
  for (CopyEmitter &engine : getEngines())
    engine.emitCommit();
}

void Distributor::emit(tile::WaitOp op) {
  for (CopyEmitter &engine : getEngines())
    engine.emitWait(op);
  // A wait with no slot is for rings that threads fill.
  if (op.getSlot())
    return;
  for (Value ring : op.getRings()) {
    for (Operation *user : ring.getUsers()) {
      if (auto product = dyn_cast<tile::MatrixProduct>(user)) {
        ProductEmitter::get(product.getTableRow().family).publishSlots(b);
        return;
      }
    }
  }
}

void Distributor::emit(tile::ProductWaitOp op) {
  Fragment result = b.getTarget().emitProductWait(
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
  auto product = dyn_cast<tile::MatrixProduct>(op);
  ProductOperands operands{.layouts = layouts.getOperandLayouts(op),
                           .op = product};
  for (auto [index, operand, layout] :
       llvm::enumerate(getProductOperands(op), operands.layouts)) {
    if (tile::RingOp ring = tile::getRingOp(operand)) {
      operands.slots[index] = {shared.offsets.at(ring),
                               scalars.lookup(product.getFactorSlot(index))};
      continue;
    }
    if (!isUniform(operand))
      layout = layouts.get(operand);
    operands.fragments[index] = getFragment(operand, layout);
  }
  operands.layouts[2] = layouts.get(op->getResult(0));
  if (!product) {
    fragments[op->getResult(0)] = emitScalarProduct(
        b, operands,
        cast<vector::ContractionOp>(op).getKind() == vector::CombiningKind::OR);
    return;
  }
  for (auto [side, metadata] : llvm::enumerate(product.getMetadata())) {
    RegisterLayout layout =
        isUniform(metadata) ? LayoutAssignment::getMetadataLayout(product, side)
                            : layouts.get(metadata);
    operands.metadata.emplace_back(getFragment(metadata, layout), layout);
  }
  const MatrixInstruction &row = product.getTableRow();
  fragments[op->getResult(0)] =
      ProductEmitter::get(row.family).emit(b, row, operands);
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
  Fragment packed = layouts.isMatrixOperand(op->getResult(0))
                        ? emitPackedF16(b, op, inputs)
                        : Fragment();
  if (packed.empty())
    packed = b.getTarget().emitElementwise(b, op, inputs);
  if (!packed.empty()) {
    fragments[op->getResult(0)] = std::move(packed);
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
            tile::ProductWaitOp>([&](auto typed) { emit(typed); })
      .Case<tile::MatrixProduct, vector::ContractionOp>(
          [&](Operation *product) { emitProduct(product); })
      .Case([](tile::RingOp) {})
      .Default([&](Operation *other) {
        isColumnBroadcast(other) ? emitColumnBroadcast(other)
                                 : emitOther(other);
      });
}
