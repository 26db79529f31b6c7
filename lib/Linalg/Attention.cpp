//===- Attention.cpp - The steps that make attention one kernel -----------===//
//
// These are the steps that examples/sliding-window.mlir writes out: tile the
// second product, make the softmax online, fuse the first product, and convert.
//
//===----------------------------------------------------------------------===//

#include "Linalg/Attention.h"

#include "Analysis/Aliasing.h"
#include "Analysis/HostWork.h"
#include "Linalg/Fuse.h"
#include "Linalg/NewKernel.h"
#include "Linalg/TileSizes.h"
#include "Linalg/Tiling.h"
#include "Linalg/Trial.h"
#include "Linalg/Windows.h"
#include "Support/Refusal.h"
#include "Support/Softmax.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::Error;

/// A product's loop along each dimension of the softmax, given the `map`
/// from its loops to those, and then its one other loop. Empty if it has more.
static SmallVector<int> findLoops(AffineMap map) {
  if (!map.isProjectedPermutation() ||
      map.getNumResults() + 1 != map.getNumDims())
    return {};
  auto loops =
      llvm::map_to_vector(llvm::seq(map.getNumResults()), [&](unsigned dim) {
        return static_cast<int>(map.getDimPosition(dim));
      });
  loops.push_back(getUnusedDimsBitVector(map).find_first());
  return loops;
}

static SmallVector<int> findScores(Attention &attention) {
  for (Operation *op = attention.softmax; op; op = op->getPrevNode()) {
    if (!isContraction(op))
      continue;
    FusionGroup group(cast<LinalgOp>(op));
    group.addNeighbors();
    attention.scores = cast<LinalgOp>(op);
    for (OpOperand &use : attention.softmax.getInput().getUses())
      if (group.contains(use.getOwner()) && isOutput(use))
        return findLoops(
            getIndexingMap(use).compose(group.getLoopMap(use.getOwner())));
  }
  return {};
}

static SmallVector<int> findValues(Attention &attention, Value weights) {
  for (OpOperand &use : weights.getUses()) {
    auto op = dyn_cast<LinalgOp>(use.getOwner());
    if (!op || op.isDpsInit(&use) ||
        op->getBlock() != attention.softmax->getBlock())
      continue;
    if (isContraction(op) &&
        llvm::is_contained(findSoftmax(weights, op), attention.softmax)) {
      attention.values = op;
      attention.valueFactors = llvm::cantFail(matchContraction(op)).factors;
      if (attention.valueFactors[0].inputs.front() != use.getOperandNumber())
        std::swap(attention.valueFactors[0], attention.valueFactors[1]);
      return findLoops(getIndexingMap(use));
    }
    if (weights == attention.softmax.getOutput() &&
        op.getDpsInits().size() == 1 && op.getDpsInits()[0] != weights)
      if (auto loops = findValues(attention, op.getDpsInits()[0]);
          !loops.empty())
        return loops;
  }
  return {};
}

llvm::Expected<Attention> heddle::matchAttention(linalg::SoftmaxOp softmax) {
  constexpr int64_t kMaxHead = 256;
  if (!softmax->getParentOfType<FunctionOpInterface>())
    return refuse(softmax, "this attention is in no function");
  for (auto check : {checkIsOnBuffers, checkSoftmaxes, checkArgumentsApart})
    if (Error error = check(softmax))
      return error;
  Attention attention{.softmax = softmax};
  size_t keys = softmax.getDimension();
  SmallVector<int> first = findScores(attention);
  if (first.empty())
    return refuse(softmax, "no contraction computes this softmax's input");
  std::array<Factor, 2> &qk = attention.scoreFactors =
      llvm::cantFail(matchContraction(attention.scores)).factors;
  if (usesLoop(attention.scores, qk[0], first[keys]))
    std::swap(qk[0], qk[1]);
  if (usesLoop(attention.scores, qk[0], first[keys]))
    return refuse(attention.scores,
                  "both factors of the scores vary along the softmax");
  SmallVector<int> second = findValues(attention, softmax.getOutput());
  if (second.empty() ||
      second[keys] != llvm::cantFail(getLoopRoles(attention.values)).depth)
    return refuse(softmax,
                  "no contraction sums this softmax's result, times values, "
                  "along its rows",
                  {"only casts between floats may come between the two"});
  attention.scoreLoops = {-1, first[keys], first.back()};
  attention.valueLoops = {-1, second.back(), second[keys]};

  // Of several loops that only the queries have, the longest fills tiles best.
  SmallVector<int64_t> sizes = attention.scores.getStaticLoopRanges();
  uint64_t longest = 0;
  for (size_t dim : llvm::seq(first.size() - 1)) {
    auto size = static_cast<uint64_t>(sizes[first[dim]]);
    if (!size)
      return refuse(softmax,
                    "this op has a static size of 0, so nothing to tile");
    if (dim == keys || usesLoop(attention.scores, qk[1], first[dim]) ||
        usesLoop(attention.values, attention.valueFactors[1], second[dim]))
      continue;
    if (size != 1)
      attention.queryAxes.push_back(
          {static_cast<unsigned>(dim), static_cast<unsigned>(first[dim]),
           static_cast<unsigned>(second[dim]), sizes[first[dim]]});
    if (size >= longest) {
      attention.scoreLoops.row = first[dim];
      attention.valueLoops.row = second[dim];
      longest = size;
    }
  }
  for (int64_t head : {sizes[first.back()],
                       attention.values.getStaticLoopRanges()[second.back()]})
    if (head < 1 || head > kMaxHead)
      return refuse(softmax,
                    llvm::formatv("a block holds whole heads, so their "
                                  "size must be static, and 1 to {0}",
                                  kMaxHead));
  return attention;
}

/// Scores that leave their block would rule out skipping tiles, and TMA.
static Error checkScoresStay(scf::ForOp loop) {
  Operation *grid = loop->getParentOp();
  for (Operation *op : getBlockOps(loop)) {
    for (OpOperand *operand : getBufferOperands(op)) {
      Value buffer = getRootBuffer(operand->get());
      if (!isOutput(*operand) ||
          grid->isAncestor(buffer.getParentBlock()->getParentOp()) ||
          isTemporary(buffer, grid))
        continue;
      for (Operation *user : buffer.getUsers())
        if (getAllocation(buffer) && !grid->isAncestor(user) &&
            !hasSingleEffect<MemoryEffects::Free>(user))
          return refuse(user, "the scores or the weights are also used here");
      return refuse(buffer.getLoc(),
                    "the scores or the weights are kept in this "
                    "buffer, which is no temporary");
    }
  }
  return Error::success();
}

static llvm::Expected<Operation *> runSteps(RewriterBase &rewriter,
                                            LinalgOp scores, LinalgOp values,
                                            LoopRoles roles,
                                            AttentionOptions options) {
  // Every matrix instruction divides this.
  constexpr int64_t kHeadUnit = 32;
  Coord tile{options.tile.row,
             static_cast<int64_t>(llvm::alignTo(
                 values.getStaticLoopRanges()[roles.col], kHeadUnit))};
  if (Error error = checkTileShape(values, options.tile))
    return error;
  BlockTiling tiling(values, roles, tile);
  if (Error error = tiling.check())
    return error;
  FusionGroup group(values);
  group.addNeighbors();
  tiling.add(group);
  scf::ForallOp grid = tiling.apply(rewriter);
  PlannedRewrite step = planTileReduction(findRoot(grid), options.tile.col);
  if (!step)
    return step.takeError();
  auto loop = cast<scf::ForOp>((*step)(rewriter).front());
  if (Error error = makeSoftmaxOnline(rewriter, loop, options.weights))
    return error;
  recordSizes(grid, {tile.row, tile.col, options.tile.col});
  llvm::SmallPtrSet<Operation *, 4> fused;
  if (Error error = fuse(rewriter, scores, loop, fused))
    return error;
  if (Error error = checkScoresStay(loop))
    return error;
  PlannedRewrite last = planToTiles(grid, {{}, {}, {}}, options.warps);
  if (!last)
    return last.takeError();
  return (*last)(rewriter).front();
}

SmallVector<Attention, 0>
heddle::findAttentions(ArrayRef<Operation *> softmaxes,
                       AttentionOptions options,
                       function_ref<void(Operation *, Error)> reject) {
  llvm::MapVector<Operation *, SmallVector<Attention, 0>> functions;
  llvm::SmallPtrSet<Operation *, 16> taken;
  for (Operation *softmax : softmaxes) {
    llvm::Expected<Attention> parts =
        matchAttention(cast<linalg::SoftmaxOp>(softmax));
    if (!parts)
      reject(softmax, parts.takeError());
    else if (taken.contains(parts->scores) || taken.contains(parts->values))
      reject(
          softmax,
          refuse(softmax, "one of its products belongs to another attention"));
    else {
      taken.insert({parts->scores, parts->values});
      functions[softmax->getParentOfType<FunctionOpInterface>()].push_back(
          *parts);
    }
  }
  SmallVector<Attention, 0> found;
  for (SmallVector<Attention, 0> &own : llvm::make_second_range(functions)) {
    // One that fails leaves the copy half changed, so the rest are tried again.
    for (size_t tried = 0; !own.empty() && tried != own.size();) {
      tried = own.size();
      Trial trial(own.front().softmax);
      llvm::erase_if(own, [&](Attention &attention) {
        Error error =
            runSteps(trial.rewriter, cast<LinalgOp>(trial[attention.scores]),
                     cast<LinalgOp>(trial[attention.values]),
                     attention.valueLoops, options)
                .takeError();
        if (!error)
          return false;
        reject(attention.softmax, std::move(error));
        return true;
      });
    }
    found.append(own);
  }
  return found;
}

Rewrite heddle::planAttentionKernel(const Attention &attention,
                                    AttentionOptions options) {
  return [=](RewriterBase &rewriter) {
    return SmallVector{
        llvm::cantFail(runSteps(rewriter, attention.scores, attention.values,
                                attention.valueLoops, options))};
  };
}
