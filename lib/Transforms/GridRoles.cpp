//===- GridRoles.cpp - Who runs which part of a kernel, and when ----------===//
//
// These steps mark a kernel for distribution, or renumber its blocks. So they
// may come in any order, before or after pipelining.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Handoffs.h"
#include "Analysis/WarpRoles.h"
#include "Layout/Boxes.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "Transforms/Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

static llvm::Error checkUsesTma(tile::KernelOp kernel, const Twine &purpose) {
  if (llvm::any_of(kernel.getOps<tile::RingOp>(), isFilledByTma))
    return llvm::Error::success();
  return refuse(kernel, kernel.getLabel() + " has no TMA copy " + purpose,
                {"rewrite_copy_as_tma makes those"});
}

PlannedRewrite heddle::planSpecializeWarps(tile::KernelOp kernel,
                                           int64_t producerRegisters) {
  if (llvm::Error error = checkUsesTma(kernel, "for a producer to issue"))
    return error;
  llvm::Expected<const Chip &> chip = getTarget(kernel);
  if (!chip)
    return chip.takeError();
  if (llvm::Error error =
          planWarpRoles(kernel, *chip, producerRegisters).takeError())
    return error;
  return [=](RewriterBase &) mutable {
    kernel.setProducerRegisters(producerRegisters);
    return SmallVector<Operation *>();
  };
}

PlannedRewrite heddle::planPersistent(tile::KernelOp kernel, int64_t blocks) {
  if (blocks < 0 || blocks > Chip::kMaxBlocks)
    return refuse(kernel, formatv("a grid cannot have {0} blocks", blocks),
                  {"0 gives one to each multiprocessor"});
  if (!kernel->getParentOfType<ModuleOp>())
    return refuse(kernel, "this kernel is in no module");
  return [=](RewriterBase &) mutable {
    ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
    kernel.getResidentMutable().assign(
        blocks ? arith::ConstantIndexOp::create(b, blocks)
               : createMultiprocessorsCall(b));
    return SmallVector<Operation *>();
  };
}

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

PlannedRewrite heddle::planChipletOrder(tile::KernelOp kernel,
                                        int64_t chiplets) {
  llvm::Expected<const Chip &> chip = getTarget(kernel, kUsualCdna);
  if (!chip)
    return chip.takeError();
  constexpr int64_t kMaxChiplets = 1024;
  if (chiplets < 0 || chiplets > kMaxChiplets)
    return refuse(kernel, formatv("a chip cannot have {0} chiplets", chiplets),
                  {"0 takes the chip's own number"});
  return [=, count =
                 chiplets ? chiplets : chip->chiplets](RewriterBase &) mutable {
    if (count == 1)
      return SmallVector<Operation *>();
    // Block b runs on chiplet b % count. Give each chiplet one run of the
    // tiles; the first few have one more than the rest.
    auto b =
        ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), kernel.getBody());
    BlockArgument block = kernel.getBody()->getArgument(0);
    Value divisor = arith::ConstantIntOp::create(b, count, 32);
    auto narrow = arith::IndexCastUIOp::create(b, b.getI32Type(), block);
    Value blocks = b.createOrFold<arith::IndexCastUIOp>(
        b.getI32Type(), kernel.getGrid().front());
    Value chiplet = arith::RemUIOp::create(b, narrow, divisor);
    Value first = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(
            chiplet, b.createOrFold<arith::DivUIOp>(blocks, divisor)),
        b.createOrFold<arith::MinUIOp>(
            chiplet, b.createOrFold<arith::RemUIOp>(blocks, divisor)));
    Value place = arith::AddIOp::create(
        b, first, arith::DivUIOp::create(b, narrow, divisor));
    block.replaceAllUsesExcept(
        arith::IndexCastUIOp::create(b, b.getIndexType(), place), narrow);
    return SmallVector<Operation *>();
  };
}

PlannedRewrite heddle::planInterleave(tile::KernelOp kernel) {
  bool hasAmdProduct = false;
  kernel.walk(
      [&](tile::MmaOp op) { hasAmdProduct |= op.getTableRow().isAmd(); });
  if (!hasAmdProduct)
    return refuse(
        kernel, kernel.getLabel() + " has no MFMA or WMMA to interleave with",
        {"apply rewrite_matmul_as_mfma or rewrite_matmul_as_wmma first"});
  return [=](RewriterBase &) mutable {
    kernel.setInterleaved(true);
    return SmallVector<Operation *>();
  };
}
