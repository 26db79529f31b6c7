//===- HostWork.cpp - The linalg that no kernel does yet ------------------===//

#include "Analysis/HostWork.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

bool heddle::isHostWork(Operation *op) {
  if (!isa<linalg::LinalgOp, linalg::SoftmaxOp>(op))
    return false;
  while ((op = op->getParentOp()))
    if (isa<gpu::LaunchOp, gpu::GPUModuleOp, scf::ForallOp>(op))
      return false;
  return true;
}

static bool needsBufferizing(Operation *op) {
  auto isComputed = [](Value value) {
    return isa<RankedTensorType>(value.getType()) &&
           !value.getDefiningOp<bufferization::ToTensorOp>();
  };
  return isa<func::ReturnOp>(op) ? llvm::any_of(op->getOperands(), isComputed)
                                 : llvm::any_of(op->getResults(), isComputed);
}

static bool holds(Operation *scope, function_ref<bool(Operation *)> matches) {
  return scope
      ->walk([&](Operation *op) { return WalkResult(failure(matches(op))); })
      .wasInterrupted();
}

bool heddle::holdsTensorWork(Operation *scope) {
  return holds(scope, needsBufferizing);
}

bool heddle::holdsHostWork(Operation *scope) {
  return holds(scope, isHostWork) || holdsTensorWork(scope);
}

llvm::Error heddle::checkIsOnBuffers(Operation *op) {
  if (cast<DestinationStyleOpInterface>(op).hasPureBufferSemantics())
    return llvm::Error::success();
  return refuse(op, "this op works on tensors",
                {"apply transform.heddle.bufferize first"});
}
