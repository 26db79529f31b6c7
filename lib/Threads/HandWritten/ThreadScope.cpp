//===- ThreadScope.cpp - Threads that do an op together -------------------===//

#include "Threads/HandWritten/ThreadScope.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;

Value heddle::emitThreadNumber(ImplicitLocOpBuilder &b) {
  Value thread = gpu::ThreadIdOp::create(b, gpu::Dimension::z);
  for (gpu::Dimension dim : {gpu::Dimension::y, gpu::Dimension::x})
    thread = arith::AddIOp::create(
        b, arith::MulIOp::create(b, thread, gpu::BlockDimOp::create(b, dim)),
        gpu::ThreadIdOp::create(b, dim));
  return thread;
}

void heddle::emitScopeBarrier(ImplicitLocOpBuilder &b, ThreadScope scope) {
  if (scope == ThreadScope::Block)
    gpu::BarrierOp::create(b);
  else
    NVVM::SyncWarpOp::create(b, arith::ConstantIntOp::create(b, -1, 32));
}

Block *heddle::emitLeaderBranch(ImplicitLocOpBuilder &b, ThreadScope scope) {
  Value place;
  if (scope == ThreadScope::Warp) {
    place = gpu::LaneIdOp::create(b, IntegerAttr());
  } else {
    place = gpu::ThreadIdOp::create(b, gpu::Dimension::x);
    for (gpu::Dimension dim : {gpu::Dimension::y, gpu::Dimension::z})
      place = arith::OrIOp::create(b, place, gpu::ThreadIdOp::create(b, dim));
  }
  Value leads = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, place,
                                      arith::ConstantIndexOp::create(b, 0));
  return scf::IfOp::create(b, leads).thenBlock();
}
