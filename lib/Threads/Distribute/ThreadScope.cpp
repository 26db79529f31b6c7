//===- ThreadScope.cpp - What some of a block's warps do together ---------===//

#include "Threads/Distribute/TargetEmitter.h"
#include "Threads/Distribute/ThreadBuilder.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;

const TargetEmitter &ThreadBuilder::getTarget() const {
  return TargetEmitter::of(chip);
}

void ThreadBuilder::barrier(bool ordersGlobal) {
  getTarget().emitBarrier(*this, ordersGlobal);
}

Value ThreadBuilder::getWarp() {
  if (!warp)
    warp = atStart([&] {
      return getTarget().emitWarpUniform(
          *this, arith::DivUIOp::create(*this, thread, getI32(block.lanes)));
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
                                        getWarp(), getI32(scopeStart));
    leadingWarpBranch = scf::IfOp::create(*this, leads);
    setInsertionPoint(cast<scf::IfOp>(leadingWarpBranch).thenYield());
  }
  body();
}

void ThreadBuilder::asLeader(function_ref<void()> body) {
  inLeadingWarp([&] {
    InsertionGuard guard(*this);
    if (!reopen(leaderBranch)) {
      leaderBranch = scf::IfOp::create(*this, getTarget().emitElect(*this));
      setInsertionPoint(cast<scf::IfOp>(leaderBranch).thenYield());
    }
    body();
  });
}
