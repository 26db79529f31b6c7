//===- MatchAttention.cpp - Two contractions round a softmax --------------===//

#include "Linalg/MatchAttention.h"

#include "Analysis/Aliasing.h"
#include "Analysis/HostWork.h"
#include "Linalg/FusionGroup.h"
#include "Support/Refusal.h"

#include "Support/Softmax.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::Error;

SmallVector<Operation *> Attention::getOps() const {
  SmallVector<Operation *> ops = {softmax};
  if (cast)
    ops.push_back(cast);
  for (const Member &member :
       llvm::concat<const Member>(scores.members, values.members))
    ops.push_back(member.op);
  llvm::sort(ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return ops;
}

Value Attention::getWeights() const {
  return cast ? cast->getOperand(1) : softmax->getOperand(1);
}

bool Attention::claim(llvm::SmallPtrSetImpl<Operation *> &taken) const {
  SmallVector<Operation *> ops = getOps();
  if (llvm::any_of(ops, [&](Operation *op) { return taken.contains(op); }))
    return false;
  taken.insert_range(ops);
  return true;
}

/// Fills in `stage`, given a `link`: an operand of a member that is indexed as
/// the scores are. The product's one other loop becomes `extra`.
static bool describeStage(const FusionGroup &group, LinalgOp product,
                          OpOperand &link, int extra, Attention::Stage &stage) {
  auto owner = cast<LinalgOp>(link.getOwner());
  AffineMap map = owner.getMatchingIndexingMap(&link);
  if (!map.isProjectedPermutation() ||
      map.getNumResults() + 1 != product.getNumLoops() ||
      !group.isRootParallel())
    return false;
  SmallVector<int> loops(product.getNumLoops(), extra);
  for (unsigned dim : llvm::seq(map.getNumResults()))
    loops[group.getRootLoops(owner)[map.getDimPosition(dim)]] =
        static_cast<int>(dim);
  stage.product = {product, loops};
  stage.factors = llvm::cantFail(matchContraction(product)).factors;
  for (LinalgOp op : group.getMembers())
    stage.members.push_back(
        {op, llvm::map_to_vector(group.getRootLoops(op),
                                 [&](unsigned loop) { return loops[loop]; })});
  return true;
}

static unsigned getOwnLoop(const Attention::Stage &stage, int loop) {
  return llvm::find(stage.product.loops, loop) - stage.product.loops.begin();
}

static bool uses(const Attention::Stage &stage, unsigned side, int loop) {
  return usesLoop(stage.product.op, stage.factors[side],
                  getOwnLoop(stage, loop));
}

static Error findScores(Attention &attention) {
  Value scores = attention.softmax.getInput();
  for (Operation *op = attention.softmax; op; op = op->getPrevNode()) {
    if (!isContraction(op))
      continue;
    FusionGroup group(cast<LinalgOp>(op));
    group.addNeighbors();
    for (OpOperand &use : scores.getUses()) {
      Attention::Stage &stage = attention.scores;
      if (!group.contains(use.getOwner()) ||
          !cast<LinalgOp>(use.getOwner()).isDpsInit(&use) ||
          !describeStage(group, cast<LinalgOp>(op), use, attention.depth,
                         stage))
        continue;
      if (uses(stage, 0, attention.keys))
        std::swap(stage.factors[0], stage.factors[1]);
      if (uses(stage, 0, attention.keys))
        return refuse(op, "both factors of the scores vary along the softmax");
      return Error::success();
    }
  }
  return refuse(attention.softmax,
                "no contraction computes this softmax's input");
}

/// Whether `op` only narrows or widens `input`, element by element.
static bool onlyCasts(LinalgOp op, Value input) {
  if (op.getNumDpsInputs() != 1 || op.getNumDpsInits() != 1 ||
      op->getOperand(0) != input || op.getNumReductionLoops() ||
      !llvm::all_equal(op.getIndexingMapsArray()) ||
      !op.getIndexingMapsArray().front().isPermutation())
    return false;
  Operation *only =
      op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  return isa_and_present<arith::TruncFOp, arith::ExtFOp>(only) &&
         only->getOperand(0) == op.getBlock()->getArgument(0);
}

static Error findValues(Attention &attention) {
  for (Operation *user : attention.softmax.getOutput().getUsers())
    if (auto op = dyn_cast<LinalgOp>(user);
        op && op->getBlock() == attention.softmax->getBlock() &&
        attention.softmax->isBeforeInBlock(op) &&
        onlyCasts(op, attention.softmax.getOutput()))
      attention.cast = op;
  Operation *last =
      attention.cast ? attention.cast : attention.softmax.getOperation();
  for (OpOperand &use : attention.getWeights().getUses()) {
    auto op = dyn_cast<LinalgOp>(use.getOwner());
    if (!op || !isContraction(op) ||
        op->getBlock() != attention.softmax->getBlock() ||
        op->isBeforeInBlock(last) || op.isDpsInit(&use))
      continue;
    FusionGroup group(op);
    group.addNeighbors();
    Attention::Stage &stage = attention.values;
    if (!describeStage(group, op, use, attention.width, stage))
      break;
    if (stage.factors[0].inputs.front() != use.getOperandNumber())
      std::swap(stage.factors[0], stage.factors[1]);
    const Factor &weights = stage.factors[0];
    if (weights.inputs.front() != use.getOperandNumber() ||
        !llvm::all_of(weights.ops,
                      llvm::IsaPred<arith::ExtFOp, arith::TruncFOp>) ||
        !linalg::isReductionIterator(
            op.getIteratorTypesArray()[getOwnLoop(stage, attention.keys)]))
      break;
    return Error::success();
  }
  return refuse(
      attention.softmax,
      "no contraction sums this softmax's result, times values, along its rows",
      {"only casts between floats may come between the two"});
}

/// All of it runs in the place of its last op, and only the second stage
/// stores.
static Error checkMemory(const Attention &attention) {
  SmallVector<Operation *> ops = attention.getOps();
  linalg::SoftmaxOp softmax = attention.softmax;
  llvm::SmallPtrSet<Operation *, 8> early;
  SmallVector<Value> hidden = {softmax.getOutput(), attention.getWeights()};
  for (Attention::Member member : attention.scores.members) {
    early.insert(member.op);
    llvm::append_range(hidden, member.op.getDpsInits());
    if (softmax->isBeforeInBlock(member.op))
      return refuse(member.op, "the scores are used again here");
  }
  for (Value buffer : hidden) {
    Operation *alloc = getAllocation(buffer);
    if (!alloc || alloc->getBlock() != softmax->getBlock())
      return refuse(buffer.getLoc(), "the scores or the weights are kept in "
                                     "this buffer, which is no temporary");
    for (Operation *user : buffer.getUsers())
      if (!early.contains(user) && user != softmax && user != attention.cast &&
          !isa<memref::DeallocOp, memref::DimOp>(user) &&
          (user != attention.values.product.op ||
           buffer != attention.getWeights() ||
           llvm::count(user->getOperands(), buffer) != 1))
        return refuse(user, "the scores or the weights are also used here");
  }

  for (Attention::Member writer : attention.values.members)
    for (Value output : writer.op.getDpsInits())
      for (Operation *op : early)
        for (Value input : op->getOperands())
          if (isa<MemRefType>(input.getType()) && mayAlias(input, output))
            return refuse(
                writer.op,
                "this op may overwrite what the scores are computed from");
  for (Operation *other = ops.front(); other != ops.back();
       other = other->getNextNode()) {
    if (llvm::is_contained(ops, other) ||
        (isa<memref::DeallocOp>(other) &&
         llvm::is_contained(hidden, other->getOperand(0))))
      continue;
    for (Operation *op : ops)
      if (op->isBeforeInBlock(other) && mayConflict(op, other))
        return refuse(other,
                      "this op must run between the parts of the attention");
  }
  return Error::success();
}

namespace {
/// Finds the mask in the op that finishes the scores.
struct MaskFinder {
  /// The factors of the query and the key, and the constant.
  using Linear = std::array<int64_t, 3>;

  bool addTo(Linear &sum, Value value, int64_t scale) const;
  std::optional<int64_t> findDistance(Value condition, bool masksIfTrue) const;
  std::optional<Attention::Mask> find(Value score) const;

  const Attention &attention;
  ArrayRef<int> loops;
};
} // namespace

bool MaskFinder::addTo(Linear &sum, Value value, int64_t scale) const {
  if (std::optional<int64_t> constant = getConstantIntValue(value)) {
    sum[2] += scale * static_cast<int32_t>(*constant);
    return llvm::isInt<32>(*constant);
  }
  Operation *op = value.getDefiningOp();
  if (auto index = dyn_cast_if_present<linalg::IndexOp>(op)) {
    int loop = loops[index.getDim()];
    sum[loop == attention.keys] += scale;
    return loop == attention.keys || loop == attention.queries;
  }
  if (isa_and_present<arith::IndexCastOp>(op))
    return (value.getType().isIndex() ||
            value.getType().getIntOrFloatBitWidth() >= 32) &&
           addTo(sum, op->getOperand(0), scale);
  return isa_and_present<arith::AddIOp, arith::SubIOp>(op) &&
         addTo(sum, op->getOperand(0), scale) &&
         addTo(sum, op->getOperand(1), isa<arith::SubIOp>(op) ? -scale : scale);
}

std::optional<int64_t> MaskFinder::findDistance(Value condition,
                                                bool masksIfTrue) const {
  using enum arith::CmpIPredicate;
  if (auto negation = condition.getDefiningOp<arith::XOrIOp>();
      negation && matchPattern(negation.getRhs(), m_One()))
    return findDistance(negation.getLhs(), !masksIfTrue);
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (!compare)
    return std::nullopt;
  arith::CmpIPredicate test =
      masksIfTrue ? compare.getPredicate()
                  : arith::invertPredicate(compare.getPredicate());
  // Masked where the sum is at least 0.
  int64_t sign = llvm::is_contained({sgt, sge, ugt, uge}, test) ? 1 : -1;
  Linear sum = {0, 0, llvm::is_contained({sgt, slt, ugt, ult}, test) ? -1 : 0},
         lhs{}, rhs{};
  if (test == eq || test == ne || !addTo(lhs, compare.getLhs(), 1) ||
      !addTo(rhs, compare.getRhs(), 1))
    return std::nullopt;
  if (test >= ult && std::min(std::ranges::min(lhs), std::ranges::min(rhs)) < 0)
    return std::nullopt;
  for (auto [term, left, right] : llvm::zip(sum, lhs, rhs))
    term += sign * (left - right);
  return sum[0] == -1 && sum[1] == 1 ? std::optional(-sum[2]) : std::nullopt;
}

std::optional<Attention::Mask> MaskFinder::find(Value score) const {
  Operation *op = score.getDefiningOp();
  if (auto select = dyn_cast_if_present<arith::SelectOp>(op))
    for (bool ifTrue : {true, false})
      if (matchPattern(ifTrue ? select.getTrueValue() : select.getFalseValue(),
                       m_NegInfFloat()))
        if (auto distance = findDistance(select.getCondition(), ifTrue))
          return Attention::Mask{select, *distance, ifTrue};
  if (isa_and_present<arith::ExtFOp, arith::TruncFOp>(op))
    return find(op->getOperand(0));
  if (isa_and_present<arith::AddFOp>(op)) {
    std::optional<Attention::Mask> mask = find(op->getOperand(1));
    return mask ? mask : find(op->getOperand(0));
  }
  FloatAttr scale;
  if (isa_and_present<arith::MulFOp, arith::DivFOp>(op) &&
      matchPattern(op->getOperand(1), m_Constant(&scale)) &&
      scale.getValue().isFiniteNonZero() && !scale.getValue().isNegative())
    return find(op->getOperand(0));
  return std::nullopt;
}

llvm::Expected<Attention> heddle::matchAttention(linalg::SoftmaxOp softmax) {
  constexpr int64_t kMaxHead = 256;
  if (llvm::Error error = checkIsOnBuffers(softmax))
    return error;
  if (Error error = checkSoftmaxes(softmax))
    return error;
  auto rank = static_cast<int>(softmax.getInputOperandRank());
  Attention attention{.softmax = softmax,
                      .keys = static_cast<int>(softmax.getDimension()),
                      .depth = rank,
                      .width = rank + 1};
  if (Error error = findScores(attention))
    return error;
  if (Error error = findValues(attention))
    return error;
  if (Error error = checkMemory(attention))
    return error;

  // Of several loops that only the queries have, the longest fills tiles best.
  auto getSize = [](const Attention::Stage &stage, int loop) {
    return LinalgOp(stage.product.op)
        .getStaticLoopRanges()[getOwnLoop(stage, loop)];
  };
  uint64_t longest = 0;
  for (int loop : llvm::seq(rank)) {
    auto size = static_cast<uint64_t>(getSize(attention.scores, loop));
    if (!size)
      return refuse(softmax,
                    "this op has a static size of 0, so nothing to tile");
    if (loop != attention.keys && size >= longest &&
        !uses(attention.scores, 1, loop) && !uses(attention.values, 1, loop)) {
      attention.queries = loop;
      longest = size;
    }
  }
  attention.depthSize = getSize(attention.scores, attention.depth);
  attention.widthSize = getSize(attention.values, attention.width);
  if (std::min(attention.depthSize, attention.widthSize) < 1 ||
      std::max(attention.depthSize, attention.widthSize) > kMaxHead)
    return refuse(softmax, llvm::formatv("a block holds whole heads, so their "
                                         "size must be static, and 1 to {0}",
                                         kMaxHead));

  for (Attention::Member member : attention.scores.members)
    for (OpOperand &output : member.op.getDpsInitsMutable())
      if (output.get() == softmax.getInput())
        attention.mask = MaskFinder{attention, member.loops}.find(
            member.op.getMatchingYieldValue(&output)->get());
  return attention;
}
