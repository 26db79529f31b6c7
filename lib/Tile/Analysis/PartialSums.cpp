//===- PartialSums.cpp - A loop whose parts can be merged -----------------===//

#include "Tile/Analysis/PartialSums.h"

#include "Support/Refusal.h"
#include "Tile/Analysis/LayoutAssignment.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;

static constexpr StringLiteral kNoSum =
    "the loop carries this, which is neither a sum nor an online softmax's "
    "maximum";

/// Whether `value`, in the body of `loop`, is computed from what that carries.
static bool usesCarried(Value value, scf::ForOp loop) {
  llvm::SetVector<Value> sources;
  sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i)
    if (Operation *op = sources[i].getDefiningOp();
        op && loop->isProperAncestor(op))
      sources.insert_range(op->getOperands());
  return llvm::any_of(loop.getRegionIterArgs(),
                      [&](Value carried) { return sources.contains(carried); });
}

/// Whether `factor` is an exponential of `before - after`, perhaps scaled.
static bool isRescale(Value factor, Value before, Value after) {
  Operation *op = factor.getDefiningOp();
  if (!isa_and_present<math::ExpOp, math::Exp2Op>(op))
    return false;
  Value power = op->getOperand(0);
  if (auto scaled = power.getDefiningOp<arith::MulFOp>();
      scaled && isUniform(scaled.getRhs()))
    power = scaled.getLhs();
  auto difference = power.getDefiningOp<arith::SubFOp>();
  return difference && difference.getLhs() == before &&
         difference.getRhs() == after;
}

Error PartialSums::checkSum(unsigned place) {
  // Each link has one use, so nothing else sees a sum that is only partial.
  Value link = loop.getRegionIterArg(place), factor;
  for (Value first = link;
       link != loop.getYieldedValues()[place] && link.hasOneUse();) {
    Operation *user = *link.user_begin();
    if (link == first && isa<arith::MulFOp, math::FmaOp>(user) &&
        user->getOperand(0) == link)
      factor = user->getOperand(1);
    else if (isTileProduct(user) ? getAccumulator(user) != link
                                 : !isa<arith::AddFOp, arith::AddIOp>(user))
      break;
    if (auto product = dyn_cast<vector::ContractionOp>(user);
        product && product.getKind() != vector::CombiningKind::ADD)
      break;
    link = user->getResult(0);
  }
  if (factor && factor.getDefiningOp() &&
      isTileBroadcast(factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  bool isRescaled = factor && maximum && (!rescale || rescale == factor) &&
                    isRescale(factor, loop.getRegionIterArg(*maximum),
                              loop.getYieldedValues()[*maximum]);
  if (link != loop.getYieldedValues()[place] || !link.hasOneUse() ||
      !isa<VectorType>(link.getType()) || ((maximum || factor) && !isRescaled))
    return refuse(loop.getYieldedValues()[place].getLoc(), kNoSum);
  rescale = factor;
  return Error::success();
}

llvm::Expected<PartialSums> PartialSums::find(tile::KernelOp kernel) {
  if (!kernel.getOps<tile::RingOp>().empty() || kernel.isPersistent())
    return refuse(
        kernel,
        "this step must come before stage_in_shared and make_persistent");
  auto loops = llvm::to_vector(kernel.getOps<scf::ForOp>());
  if (loops.size() != 1 || loops.front().getUnsignedCmp() ||
      !loops.front().getNumResults() ||
      !loops.front().getInductionVar().getType().isIndex() ||
      kernel.getGrid().size() > 2)
    return refuse(kernel,
                  "this kernel does not have exactly one loop that sums");
  PartialSums sums{loops.front()};
  tile::StoreOp early;
  kernel.walk([&](tile::StoreOp store) {
    if (!sums.loop->isBeforeInBlock(
            kernel.getBody()->findAncestorOpInBlock(*store)))
      early = store;
  });
  if (early)
    return refuse(
        early,
        "this store does not come after the loop, so each part would make it");
  for (auto [place, yielded] : llvm::enumerate(sums.loop.getYieldedValues()))
    if (auto most = yielded.getDefiningOp<arith::MaxNumFOp>();
        most && most.getLhs() == sums.loop.getRegionIterArg(place) &&
        !usesCarried(most.getRhs(), sums.loop))
      sums.maximum = place;
  for (unsigned place : llvm::seq(sums.loop.getNumResults()))
    if (place != sums.maximum)
      if (Error error = sums.checkSum(place))
        return error;
  return sums;
}

SmallVector<Value> PartialSums::createIdentity(ImplicitLocOpBuilder &b) const {
  SmallVector<Value> values(scf::ForOp(loop).getInitArgs());
  for (auto [place, value] : llvm::enumerate(values))
    if (place != maximum)
      value = arith::ConstantOp::create(b, b.getZeroAttr(value.getType()));
  return values;
}

static Value copySlice(OpBuilder &b, Value value, Operation *loop,
                       IRMapping &mapping) {
  Operation *op = value.getDefiningOp();
  if (op && loop->isProperAncestor(op) && !mapping.contains(value)) {
    for (Value operand : op->getOperands())
      copySlice(b, operand, loop, mapping);
    b.clone(*op, mapping);
  }
  return mapping.lookupOrDefault(value);
}

SmallVector<Value>
PartialSums::merge(ImplicitLocOpBuilder &b,
                   ArrayRef<SmallVector<Value>> states) const {
  scf::ForOp source = loop;
  SmallVector<Value> merged(source.getNumResults());
  for (ArrayRef<Value> state : maximum ? states : states.take_front(0)) {
    Value &most = merged[*maximum];
    most = most ? arith::MaxNumFOp::create(b, most, state[*maximum])
                : state[*maximum];
  }
  for (ArrayRef<Value> state : states) {
    Value factor;
    if (rescale && maximum) {
      IRMapping mapping;
      mapping.map(source.getRegionIterArg(*maximum), state[*maximum]);
      mapping.map(source.getYieldedValues()[*maximum], merged[*maximum]);
      factor = copySlice(b, rescale, source, mapping);
    }
    for (auto [place, total, part] : llvm::enumerate(merged, state)) {
      if (place == maximum)
        continue;
      Value term = part;
      if (factor)
        term = arith::MulFOp::create(
            b, term,
            b.createOrFold<vector::BroadcastOp>(term.getType(), factor));
      total = !total ? term
              : getElementTypeOrSelf(term).isIntOrIndex()
                  ? Value(arith::AddIOp::create(b, total, term))
                  : arith::AddFOp::create(b, total, term);
    }
  }
  return merged;
}
