//===- ThreadScope.cpp - What some of a block's warps do together ---------===//

#include "Threads/Distribute/ThreadBuilder.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;

void ThreadBuilder::barrier(bool ordersGlobal) {
  if (chip.vendor == Vendor::Amd && !ordersGlobal && keepsLoads) {
    // The fence in lds_barrier would wait for every load to LDS.
    amdgpu::MemoryCounterWaitOp::create(*this, nullptr, nullptr,
                                        getI32IntegerAttr(0), nullptr, nullptr);
    ROCDL::SBarrierOp::create(*this);
  } else if (chip.vendor == Vendor::Amd && !ordersGlobal)
    amdgpu::LDSBarrierOp::create(*this);
  else if (scopeWarps == block.warps)
    gpu::BarrierOp::create(*this);
  else
    NVVM::BarrierOp::create(*this, Type(), getI32(1),
                            getI32(scopeWarps * block.lanes), nullptr, Value());
}

Value ThreadBuilder::getWarp() {
  if (!warp)
    warp = atStart([&]() -> Value {
      Value own = arith::DivUIOp::create(*this, thread, getI32(block.lanes));
      if (chip.vendor == Vendor::Amd)
        return ROCDL::ReadfirstlaneOp::create(*this, getI32Type(), own);
      return NVVM::ShflOp::create(*this, getI32Type(), getI32(-1), own,
                                  getI32(0), getI32(block.lanes - 1),
                                  NVVM::ShflKind::idx, UnitAttr());
    });
  return warp;
}

bool ThreadBuilder::reopen(Operation *branch) {
  if (!branch || branch->getBlock() != getInsertionBlock())
    return false;
  for (auto op = std::next(branch->getIterator()); op != getInsertionPoint();
       ++op)
    if (op == getInsertionBlock()->end() || !isPure(&*op) ||
        op->getNumRegions())
      return false;
  branch->moveBefore(getInsertionBlock(), getInsertionPoint());
  setInsertionPoint(cast<scf::IfOp>(branch).thenYield());
  return true;
}

void ThreadBuilder::inLeadingWarp(function_ref<void()> body) {
  if (scopeWarps == 1) {
    body();
    return;
  }
  InsertionGuard guard(*this);
  if (!reopen(leadingWarpBranch)) {
    Value leads = arith::CmpIOp::create(*this, arith::CmpIPredicate::eq,
                                        getWarp(), getI32(0));
    leadingWarpBranch = scf::IfOp::create(*this, leads);
    setInsertionPoint(cast<scf::IfOp>(leadingWarpBranch).thenYield());
  }
  body();
}

void ThreadBuilder::asLeader(function_ref<void()> body) {
  // Under elect, ptxas knows that one thread runs, and uses uniform registers.
  // The same thread is elected every time.
  inLeadingWarp([&] {
    InsertionGuard guard(*this);
    if (!reopen(leaderBranch)) {
      leaderBranch = scf::IfOp::create(
          *this, NVVM::ElectSyncOp::create(*this, getI1Type(), Value()));
      setInsertionPoint(cast<scf::IfOp>(leaderBranch).thenYield());
    }
    body();
  });
}

void ThreadBuilder::fenceAsyncProxy() {
  NVVM::FenceProxyOp::create(
      *this, NVVM::ProxyKind::async_shared,
      getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
}

void ThreadBuilder::setRegisters(int64_t count, bool raises) {
  if (count)
    NVVM::SetMaxRegisterOp::create(*this, count,
                                   raises
                                       ? NVVM::SetMaxRegisterAction::increase
                                       : NVVM::SetMaxRegisterAction::decrease);
}
