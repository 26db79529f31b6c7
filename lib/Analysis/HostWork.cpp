//===- HostWork.cpp - The linalg that no kernel does yet ------------------===//

#include "Analysis/HostWork.h"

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
