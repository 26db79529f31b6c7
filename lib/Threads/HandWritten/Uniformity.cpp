//===- Uniformity.cpp - What a kernel's threads do alike ------------------===//

#include "Threads/HandWritten/Uniformity.h"
#include "Analysis/Divisibility.h"
#include "Support/Refusal.h"
#include "Threads/HandWritten/Ranges.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace heddle;

/// Whether the results of `op` may differ between threads that give it the same
/// operands. What reads shared or global memory does not, short of a race.
static bool isSourceOfDifferences(Operation *op) {
  if (isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp, gpu::ClusterIdOp,
          gpu::ClusterDimOp, gpu::ClusterBlockIdOp, gpu::NumSubgroupsOp,
          gpu::SubgroupSizeOp, gpu::DynamicSharedMemoryOp, memref::LoadOp,
          affine::AffineLoadOp, vector::LoadOp, vector::TransferReadOp>(op))
    return false;
  if (isa<memref::AllocOp, memref::AllocaOp>(op))
    return getDeclaredMemory(op->getResult(0).getType()) != MemoryKind::Shared;
  return !llvm::is_contained({"arith", "affine", "index", "math", "memref",
                              "scf", "ub", "vector"},
                             op->getName().getDialectNamespace()) ||
         (!op->getNumRegions() && !isMemoryEffectFree(op));
}

/// Whether `evaluate` gives one number for all threads of each group.
static bool
isOnePointPerGroup(BlockSize size, int64_t lanes, int64_t groupSize,
                   function_ref<Interval(RangeEvaluator &)> evaluate) {
  RangeEvaluator ranges(size, lanes);
  Interval first;
  for (int64_t thread : llvm::seq(llvm::product_of(size))) {
    ranges.bindThread(thread);
    Interval own = evaluate(ranges);
    if (thread % groupSize == 0)
      first = own;
    if (!own.isPoint() || own.min != first.min)
      return false;
  }
  return true;
}

bool Uniformity::isAlikeInEachGroup(AffineExpr expr, Operation *apply) const {
  AffineMap map = cast<affine::AffineApplyOp>(apply).getMap();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return !varies(apply->getOperand(dim.getPosition()));
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return !varies(apply->getOperand(map.getNumDims() + symbol.getPosition()));
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  return !binary ||
         (isAlikeInEachGroup(binary.getLHS(), apply) &&
          isAlikeInEachGroup(binary.getRHS(), apply)) ||
         isOnePointPerGroup(
             *size, lanes, groupSize, [&](RangeEvaluator &ranges) {
               return ranges.get(expr, map, apply->getOperands());
             });
}

/// Whether `value` is the thread's x plus a multiple of a warp that is the same
/// throughout the warp.
bool Uniformity::countsThroughWarp(Value value) const {
  auto launch = dyn_cast<gpu::LaunchOp>(kernel);
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::AddIOp>(op))
    return llvm::any_of(std::array{0, 1}, [&](int side) {
      Value other = op->getOperand(1 - side);
      return !varies(other) && getKnownMultiple(other) % lanes == 0 &&
             countsThroughWarp(op->getOperand(side));
    });
  return isa_and_present<gpu::ThreadIdOp, gpu::GlobalIdOp>(op)
             ? cast<gpu::DimensionAttr>(op->getAttr("dimension")).getValue() ==
                   gpu::Dimension::x
             : launch && value == launch.getThreadIds().x;
}

/// Tries every thread, which is how `tx / 32` is known to be a warp's.
bool Uniformity::isAlikeInEachGroup(Value value) const {
  if (groupSize == 1)
    return true;
  Operation *op = value.getDefiningOp();
  if (size && groupSize == lanes && (*size)[0] % lanes == 0) {
    if (isa_and_present<arith::DivUIOp, arith::DivSIOp>(op) &&
        !varies(op->getOperand(1)) &&
        getKnownMultiple(op->getOperand(1)) % lanes == 0 &&
        countsThroughWarp(op->getOperand(0)))
      return true;
    auto shuffle = dyn_cast_if_present<gpu::ShuffleOp>(op);
    if (shuffle && shuffle.getMode() == gpu::ShuffleMode::IDX &&
        !varies(shuffle.getOffset()))
      return true;
  }
  if (!size || !value.getType().isIntOrIndex())
    return false;
  if (auto apply = value.getDefiningOp<affine::AffineApplyOp>())
    return isAlikeInEachGroup(apply.getMap().getResult(0), apply);
  return isOnePointPerGroup(
      *size, lanes, groupSize,
      [&](RangeEvaluator &ranges) { return ranges.get(value); });
}

void Uniformity::markVarying(Value value) {
  if (varies(value))
    return;
  if (isAlikeInEachGroup(value)) {
    excused.insert(value);
    return;
  }
  varying.insert(value);
  pending.push_back(value);
}

Uniformity::Uniformity(Operation *kernel, ThreadScope scope)
    : kernel(kernel), size(getBlockSize(kernel)),
      lanes(getLanesPerWarp(kernel)),
      groupSize(scope == ThreadScope::Block && size ? llvm::product_of(*size)
                                                    : lanes) {
  auto markAll = [&](ValueRange values) {
    for (Value value : values)
      markVarying(value);
  };
  if (auto launch = dyn_cast<gpu::LaunchOp>(kernel)) {
    auto [x, y, z] = launch.getThreadIds();
    markAll({x, y, z});
    markAll(launch.getPrivateAttributions());
  } else if (auto function = dyn_cast<gpu::GPUFuncOp>(kernel);
             function && function.isKernel()) {
    markAll(function.getPrivateAttributions());
  }
  kernel->getRegion(0).walk([&](Block *block) {
    if (!block->isEntryBlock())
      markAll(block->getArguments());
    for (Operation &op : *block)
      if (isSourceOfDifferences(&op))
        markAll(op.getResults());
  });
  while (!pending.empty()) {
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (user->hasTrait<OpTrait::IsTerminator>())
        user = user->getParentOp();
      if (user == kernel)
        continue;
      // What a loop or a branch passes on affects only its own place.
      bool isYielded = use.getOwner() != user;
      size_t fromEnd =
          use.getOwner()->getNumOperands() - use.getOperandNumber();
      bool isLoop = isa<scf::ForOp, affine::AffineForOp>(user);
      if ((isLoop || (isYielded && isa<scf::IfOp>(user))) &&
          fromEnd <= user->getNumResults()) {
        markVarying(user->getResults().take_back(fromEnd).front());
        if (isLoop)
          markVarying(
              user->getRegion(0).getArguments().take_back(fromEnd).front());
        continue;
      }
      markAll(user->getResults());
      for (Region &region : user->getRegions())
        markAll(region.getArguments());
    }
    // An excuse may have rested on a value that has since been found to vary.
    if (pending.empty())
      markAll(excused.takeVector());
  }
}

/// Whether whoever enters its region goes on to `block`, and only once.
static bool isAlwaysReached(Block *block) {
  for (size_t left = block->getParent()->getBlocks().size();
       left && block && !block->isEntryBlock(); --left) {
    block = block->getSinglePredecessor();
    if (block && block->getNumSuccessors() != 1)
      return false;
  }
  return block && block->isEntryBlock();
}

Operation *Uniformity::findDivergence(Operation *op) const {
  return anyVaries(op->getOperands()) ? op : findDivergence(op->getBlock());
}

Operation *Uniformity::findDivergence(Block *block) const {
  for (Operation *parent = nullptr; parent != kernel;
       block = parent->getBlock()) {
    parent = block->getParentOp();
    bool isAlike = parent == kernel;
    if (isa<scf::ForOp, affine::AffineForOp>(parent))
      isAlike =
          !anyVaries(parent->getOperands().drop_back(parent->getNumResults()));
    else if (auto loop = dyn_cast<scf::WhileOp>(parent))
      isAlike = !varies(loop.getConditionOp().getCondition());
    else if (isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp,
                 affine::AffineIfOp, memref::AllocaScopeOp>(parent))
      isAlike = !anyVaries(parent->getOperands());
    if (groupSize > 1 && (!isAlike || !isAlwaysReached(block)))
      return parent;
  }
  return nullptr;
}

/// The most warps that the branches around `op` let through.
static int64_t countWarps(Operation *op, BlockSize size, int64_t lanes) {
  RangeEvaluator ranges(size, lanes);
  int64_t warps = 0;
  for (int64_t thread = 0; thread < llvm::product_of(size); thread += lanes) {
    ranges.bindThread(thread);
    bool mayReach = true;
    for (Operation *inner = op; inner->getParentOp();
         inner = inner->getParentOp()) {
      auto branch = dyn_cast<scf::IfOp>(inner->getParentOp());
      Interval test = branch ? ranges.get(branch.getCondition()) : Interval();
      if (test.isPoint())
        mayReach &=
            (test.min != 0) == (inner->getBlock() == branch.thenBlock());
    }
    warps += mayReach;
  }
  return warps;
}

std::optional<ThreadScope> heddle::getThreadScope(Operation *op,
                                                  const Chip &chip) {
  using enum ThreadScope;
  int64_t lanesPerWarp = chip.lanesPerWarp;
  Operation *kernel = getHandWrittenKernel(op);
  if (!kernel)
    return std::nullopt;
  Uniformity inBlock(kernel);
  if (!inBlock.findDivergence(op))
    return Block;
  std::optional<BlockSize> size = getBlockSize(kernel);
  if (!size || !chip.hasIndependentLanes() ||
      llvm::product_of(*size) % lanesPerWarp ||
      Uniformity(kernel, Warp).findDivergence(op))
    return std::nullopt;
  // Several warps that write one output are neither one scope nor several.
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  ValueRange outputs =
      linalgOp ? linalgOp.getDpsInits() : op->getOperands().take_back();
  if (llvm::all_of(outputs, [&](Value out) { return inBlock.varies(out); }) ||
      countWarps(op, *size, lanesPerWarp) <= 1)
    return Warp;
  return std::nullopt;
}

llvm::Error heddle::refuseDivergence(Operation *op, StringRef noun,
                                     const std::string &note) {
  Operation *cause = Uniformity(getHandWrittenKernel(op)).findDivergence(op);
  return refuse(
      op,
      cause == op
          ? "this " + noun + "'s operands may differ from thread to thread"
          : "the threads of a block may not all reach the " + noun +
                ", inside this '" + cause->getName().getStringRef() + "'",
      {note});
}
