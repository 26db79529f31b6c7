//===- InterleaveInstructions.cpp - Asking for a loop's order -------------===//

#include "Amd/Steps/Steps.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;

static llvm::Error refuseBoth(tile::KernelOp kernel) {
  return refuse(
      kernel, kernel.getLabel() + " already has an order for its instructions",
      {"apply interleave_instructions or stagger_waves, not both"});
}

PlannedRewrite heddle::planInterleave(tile::KernelOp kernel) {
  bool hasAmdProduct = false;
  kernel.walk(
      [&](tile::MmaOp op) { hasAmdProduct |= op.getTableRow().isAmd(); });
  if (!hasAmdProduct)
    return refuse(
        kernel, kernel.getLabel() + " has no MFMA or WMMA to interleave with",
        {"apply rewrite_matmul_as_mfma or rewrite_matmul_as_wmma first"});
  if (kernel.getStaggered())
    return refuseBoth(kernel);
  return [=](RewriterBase &) mutable {
    kernel.setInterleaved(true);
    return SmallVector<Operation *>();
  };
}

PlannedRewrite heddle::planStagger(tile::KernelOp kernel) {
  constexpr uint64_t kWaves = 8;
  llvm::Expected<const Chip &> chip = getTarget(kernel);
  if (!chip)
    return chip.takeError();
  SmallVector<tile::MmaOp> products;
  kernel.walk([&](tile::MmaOp op) { products.push_back(op); });
  if (products.empty() || !chip->isCdna())
    return refuse(kernel, kernel.getLabel() + " has no MFMA to take turns at",
                  {"apply rewrite_matmul_as_mfma first"});
  if (kernel.getWarps() != kWaves)
    return refuse(
        kernel,
        llvm::formatv("{0} has {1} waves, and not two for each of 4 SIMDs",
                      kernel.getLabel(), kernel.getWarps()),
        {"8 would work"});
  if (kernel.getInterleaved())
    return refuseBoth(kernel);
  for (tile::MmaOp product : products)
    if (auto loop = dyn_cast<scf::ForOp>(product->getParentOp()))
      for (Operation &op : *loop.getBody())
        if (isa<scf::ForOp, scf::IfOp>(op))
          return refuse(
              &op, "a loop of products cannot be cut into phases around this");
  return [=](RewriterBase &) mutable {
    kernel.setStaggered(true);
    return SmallVector<Operation *>();
  };
}
