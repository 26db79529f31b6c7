//===- FormClusters.cpp - Blocks that share their copies ------------------===//

#include "Layout/Boxes.h"
#include "Nvidia/Steps/Steps.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

/// The scalars that differ between the blocks along the grid's second
/// dimension.
static llvm::SetVector<Value> findRankedScalars(tile::KernelOp kernel) {
  llvm::SetVector<Value> ranked;
  ranked.insert(kernel.getBody()->getArgument(1));
  for (size_t i = 0; i < ranked.size(); ++i) {
    for (Operation *user : ranked[i].getUsers()) {
      // What a loop yields, it carries and returns.
      Operation *op =
          user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
      SmallVector<Value> values(op->getResults());
      if (op != user)
        llvm::append_range(values, user->getBlock()->getArguments());
      for (Value value : values)
        if (!isa<VectorType>(value.getType()))
          ranked.insert(value);
    }
  }
  return ranked;
}

PlannedRewrite heddle::planClusters(tile::KernelOp kernel) {
  llvm::Expected<const Chip &> chip = getTarget(kernel);
  if (!chip)
    return chip.takeError();
  if (llvm::Error error = checkUsesTma(kernel, "to multicast"))
    return error;
  std::optional<int64_t> size = kernel.getGrid().size() > 1
                                    ? getConstantIntValue(kernel.getGrid()[1])
                                    : std::nullopt;
  if (!size)
    return refuse(
        kernel,
        "the grid of " + kernel.getLabel() +
            " has no second dimension of a fixed size to make clusters of",
        {"tile_to_blocks gives it one, with cluster_m above 1 and more than "
         "one row of tiles"});
  if (*size < 1 || *size > chip->getMaxClusterSize())
    return refuse(
        kernel, formatv("a cluster cannot have {0} blocks; {1} takes up to {2}",
                        *size, chip->name, chip->getMaxClusterSize()));

  llvm::SetVector<Value> ranked = findRankedScalars(kernel);
  auto isRanked = [&](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return ranked.contains(operand);
    });
  };
  SmallVector<tile::CopyOp> shared;
  bool diverges = false;
  kernel.walk([&](Operation *op) {
    diverges |= op->getNumRegions() && isRanked(op);
    auto copy = dyn_cast<tile::CopyOp>(op);
    if (copy && copy.usesTma())
      shared.push_back(copy);
  });
  // All of a ring's copies are multicast, or none.
  for (tile::CopyOp copy : llvm::to_vector(shared))
    if (diverges || isRanked(copy) ||
        !BoxSplit::get(tile::getRingOp(copy.getRing()).getLayout(), *size))
      llvm::erase_if(shared, [&](tile::CopyOp other) {
        return other.getRing() == copy.getRing();
      });
  if (shared.empty())
    return refuse(kernel,
                  formatv("in {0}, no TMA copy is of a tile that all {1} "
                          "blocks read and can share out in parts of 8 rows",
                          kernel.getLabel(), *size));
  return [=](RewriterBase &) mutable {
    kernel.setClustered(true);
    for (tile::CopyOp copy : shared)
      copy.setMulticast(true);
    return SmallVector<Operation *>();
  };
}
