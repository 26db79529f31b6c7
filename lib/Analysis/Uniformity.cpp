//===- Uniformity.cpp - What all of a block's threads do alike ------------===//

#include "Analysis/Uniformity.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace heddle;

Operation *heddle::getHandWrittenKernel(Operation *op) {
  if (auto launch = op->getParentOfType<gpu::LaunchOp>())
    return launch;
  auto function = op->getParentOfType<gpu::GPUFuncOp>();
  return function && function.isKernel() ? function : nullptr;
}

std::optional<std::array<int64_t, 3>> heddle::getBlockSize(Operation *kernel) {
  std::array<int64_t, 3> sizes{};
  if (auto launch = dyn_cast<gpu::LaunchOp>(kernel)) {
    auto [x, y, z] = launch.getBlockSizeOperandValues();
    for (auto [size, value] : llvm::zip(sizes, std::array{x, y, z}))
      size = getConstantIntValue(value).value_or(0);
  } else if (auto known = cast<gpu::GPUFuncOp>(kernel).getKnownBlockSize()) {
    llvm::copy(*known, sizes.begin());
  }
  return llvm::min_element(sizes)[0] > 0 ? std::optional(sizes) : std::nullopt;
}

/// Whether the results of `op` may differ between threads that give it the same
/// operands. What reads shared or global memory does not, short of a race.
static bool isSourceOfDifferences(Operation *op) {
  if (isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp,
          gpu::DynamicSharedMemoryOp, memref::LoadOp>(op))
    return false;
  return !llvm::is_contained(
             {"arith", "affine", "index", "math", "memref", "scf", "vector"},
             op->getName().getDialectNamespace()) ||
         (!op->getNumRegions() && !isMemoryEffectFree(op));
}

/// The values of `kernel` that may differ between the threads of a block.
static llvm::SetVector<Value> findVaryingValues(Operation *kernel) {
  llvm::SetVector<Value> varying;
  if (auto launch = dyn_cast<gpu::LaunchOp>(kernel)) {
    auto [x, y, z] = launch.getThreadIds();
    varying.insert_range(std::array{x, y, z});
    varying.insert_range(launch.getPrivateAttributions());
  } else {
    varying.insert_range(cast<gpu::GPUFuncOp>(kernel).getPrivateAttributions());
  }
  kernel->getRegion(0).walk([&](Operation *op) {
    if (isSourceOfDifferences(op))
      varying.insert_range(op->getResults());
  });
  for (size_t i = 0; i < varying.size(); ++i) {
    for (OpOperand &use : varying[i].getUses()) {
      Operation *user = use.getOwner();
      if (user->hasTrait<OpTrait::IsTerminator>())
        user = user->getParentOp();
      if (user == kernel)
        continue;
      // A loop's counter depends on its bounds alone.
      auto loop = dyn_cast<scf::ForOp>(user);
      bool sparesCounter =
          loop && (use.getOwner() != loop ||
                   use.getOperandNumber() >= loop.getNumControlOperands());
      varying.insert_range(user->getResults());
      for (Region &region : user->getRegions())
        varying.insert_range(region.getArguments().drop_front(sparesCounter));
    }
  }
  return varying;
}

Operation *heddle::findDivergence(Operation *op) {
  Operation *kernel = getHandWrittenKernel(op);
  llvm::SetVector<Value> varying = findVaryingValues(kernel);
  auto varies = [&](ValueRange values) {
    return llvm::any_of(values,
                        [&](Value value) { return varying.contains(value); });
  };
  if (varies(op->getOperands()))
    return op;
  for (Operation *inner = op; inner != kernel; inner = inner->getParentOp()) {
    Operation *parent = inner->getParentOp();
    auto loop = dyn_cast<scf::ForOp>(parent);
    bool isAlike = parent == kernel ||
                   (loop ? !varying.contains(loop.getInductionVar())
                         : isa<scf::IfOp, scf::ExecuteRegionOp>(parent) &&
                               !varies(parent->getOperands()));
    if (!isAlike || !inner->getBlock()->isEntryBlock())
      return parent;
  }
  return nullptr;
}
