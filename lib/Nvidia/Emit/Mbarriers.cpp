//===- Mbarriers.cpp - A thread's side of a ring's mbarriers --------------===//

#include "Nvidia/Emit/Mbarriers.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;

// A fresh mbarrier passes a wait on parity 1, which makes every slot free.
Mbarriers::Mbarriers(ThreadBuilder &b, MbarrierGroup group, int64_t offset,
                     int64_t clusterSize, bool hasProducer)
    : fullParities(b.getI32(0)), emptyParities(b.getI32(-1)), b(b),
      group(std::move(group)), offset(offset),
      fillers(this->group.isMulticast ? clusterSize : 1),
      hasProducer(hasProducer) {}

Value Mbarriers::getAddress(int64_t first, Value slot) {
  return b.addScaled(
      b.getSharedAddress(offset + first * MbarrierGroup::kMbarrierBytes), slot,
      MbarrierGroup::kMbarrierBytes);
}

void Mbarriers::initialize() {
  for (int64_t slot : llvm::seq(group.slots)) {
    NVVM::MBarrierInitOp::create(b, b.toPointer(getFull(b.getI32(slot))),
                                 b.getI32(1), Value());
    NVVM::MBarrierInitOp::create(b, b.toPointer(getEmpty(b.getI32(slot))),
                                 b.getI32(group.readers * fillers), Value());
  }
}

void heddle::fenceAsyncProxy(ThreadBuilder &b) {
  NVVM::FenceProxyOp::create(
      b, NVVM::ProxyKind::async_shared,
      b.getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
}

void heddle::publishMbarriers(ThreadBuilder &b, bool toCluster) {
  b.asLeader([&] {
    if (toCluster)
      NVVM::FenceMbarrierInitOp::create(b);
    fenceAsyncProxy(b);
  });
  if (!toCluster) {
    gpu::BarrierOp::create(b);
    return;
  }
  // The fence above has done the releasing.
  NVVM::ClusterArriveRelaxedOp::create(b, UnitAttr());
  NVVM::ClusterWaitOp::create(b, UnitAttr());
}

Value Mbarriers::takeParity(Value &parities, Value slot) {
  Value parity = b.createOrFold<arith::AndIOp>(
      b.createOrFold<arith::ShRUIOp>(parities, slot), b.getI32(1));
  parities = b.createOrFold<arith::XOrIOp>(
      parities, b.createOrFold<arith::ShLIOp>(b.getI32(1), slot));
  return parity;
}

void heddle::waitForMbarrier(ImplicitLocOpBuilder &b, Value pointer,
                             Value parity) {
  Value yes = arith::ConstantIntOp::create(b, 1, 1);
  scf::WhileOp::create(
      b, TypeRange(), ValueRange(),
      [&](OpBuilder &inside, Location loc, ValueRange) {
        Value passed = NVVM::MBarrierTryWaitOp::create(
            inside, loc, b.getI1Type(), pointer, parity, Value());
        Value again = arith::XOrIOp::create(inside, loc, passed, yes);
        scf::ConditionOp::create(inside, loc, again, ValueRange());
      },
      [](OpBuilder &inside, Location loc, ValueRange) {
        scf::YieldOp::create(inside, loc);
      });
}

void Mbarriers::waitForParity(Value address, Value parity) {
  waitForMbarrier(b, b.toPointer(address), parity);
}

// A thread that also reads has awaited each earlier fill of a slot, and no
// later one, by the time that it takes the slot again. So one count serves
// both.
Value Mbarriers::getEmptyParities() {
  return hasProducer
             ? emptyParities
             : b.createOrFold<arith::XOrIOp>(fullParities, b.getI32(-1));
}

void Mbarriers::acquire(Value slot) {
  Value parities = getEmptyParities(), parity = takeParity(parities, slot);
  if (hasProducer)
    emptyParities = parities;
  b.inLeadingWarp([&] { waitForParity(getEmpty(slot), parity); });
  b.asLeader([&] {
    NVVM::MBarrierArriveExpectTxOp::create(
        b, b.getI64Type(), b.toPointer(getFull(slot)),
        b.getI32(group.slotBytes), NVVM::MemScopeKind::CTA,
        /*relaxed=*/false, Value());
  });
}

void Mbarriers::wait(Value slot) {
  waitForParity(getFull(slot), takeParity(fullParities, slot));
}

void Mbarriers::release(Value slot) {
  // One lane speaks for its warp to each block that fills the slot. Without the
  // fence, TMA could overwrite what a read has yet to fetch.
  if (group.isReadByThreads) {
    fenceAsyncProxy(b);
    NVVM::SyncWarpOp::create(b, b.getI32(-1));
  }
  Value lane = b.applyToThread({1, 2, 4, 8, 16});
  Value speaks = b.atStart([&] {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ult, lane,
                                 b.getI32(fillers));
  });
  b.when(speaks, nullptr, [&] {
    Value pointer = b.toPointer(getEmpty(slot));
    if (fillers > 1)
      pointer = NVVM::MapaOp::create(
          b, b.getType<LLVM::LLVMPointerType>(ThreadBuilder::kClusterSpace),
          pointer, lane);
    NVVM::MBarrierArriveOp::create(b, fillers > 1 ? Type() : b.getI64Type(),
                                   pointer, Value());
    return Value();
  });
}

void Mbarriers::drain() {
  if (fillers == 1)
    return;
  b.inLeadingWarp([&] {
    Value parities = getEmptyParities();
    for (int64_t slot : llvm::seq(group.slots))
      waitForParity(getEmpty(b.getI32(slot)),
                    takeParity(parities, b.getI32(slot)));
  });
}
