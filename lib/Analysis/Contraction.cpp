//===- Contraction.cpp - What a linalg op computes ------------------------===//

#include "Analysis/Contraction.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

static bool isScalar(Type type) { return type.isSignlessIntOrIndexOrFloat(); }

static llvm::Error checkOperands(linalg::LinalgOp op) {
  for (OpOperand &operand : op->getOpOperands()) {
    Type type = operand.get().getType();
    unsigned number = operand.getOperandNumber();
    if (!isScalar(getElementTypeOrSelf(type)) || isa<VectorType>(type))
      return refuse(op, formatv("operand {0} has type {1}", number, type),
                    {"tiles hold floats and signless integers"});
    auto memref = dyn_cast<MemRefType>(type);
    auto tensor = dyn_cast<RankedTensorType>(type);
    if ((memref && !memref.isStrided()) || (tensor && tensor.getEncoding()))
      return refuse(op, formatv("operand {0} has type {1}", number, type),
                    {"only dense, strided layouts are supported"});
    AffineMap map = op.getMatchingIndexingMap(&operand);
    if (!map.isProjectedPermutation(!op.isDpsInit(&operand)))
      return refuse(op, formatv("operand {0} is indexed by {1}", number, map),
                    {"each index must be one loop, used once"});
    if (op.isDpsInit(&operand) &&
        map.getNumResults() != op.getNumParallelLoops())
      return refuse(op, formatv("the output is indexed by {0}", map),
                    {"it must use each parallel loop, and no other"});
  }
  return llvm::Error::success();
}

/// Walks from `value` back to what it is a cast of.
static Value peelCasts(Value value, SmallVectorImpl<Operation *> &casts) {
  while (isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp,
                         arith::TruncFOp, arith::TruncIOp, arith::SIToFPOp,
                         arith::UIToFPOp, arith::FPToSIOp, arith::FPToUIOp>(
      value.getDefiningOp())) {
    casts.insert(casts.begin(), value.getDefiningOp());
    value = casts.front()->getOperand(0);
  }
  return value;
}

/// Whether `body` is a multiply-accumulate. If so, fills in the casts.
static bool matchBody(Block &body, Contraction &contraction) {
  Value out = body.getArgument(2);
  // For i1, linalg multiplies with `and` and adds with `or`.
  bool isBoolean = out.getType().isInteger(1);
  Operation *add = body.getTerminator()->getOperand(0).getDefiningOp();
  if (!add ||
      !(isBoolean ? isa<arith::OrIOp>(add)
                  : isa<arith::AddFOp, arith::AddIOp>(add)) ||
      !llvm::is_contained(add->getOperands(), out))
    return false;
  Operation *mul = add->getOperand(add->getOperand(0) == out).getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(mul) &&
      !(isBoolean && isa_and_present<arith::AndIOp>(mul)))
    return false;
  auto &[lhsCasts, rhsCasts] = contraction.casts;
  Value lhs = peelCasts(mul->getOperand(0), lhsCasts);
  Value rhs = peelCasts(mul->getOperand(1), rhsCasts);
  if (lhs == body.getArgument(1)) {
    std::swap(lhs, rhs);
    std::swap(lhsCasts, rhsCasts);
  }
  return lhs == body.getArgument(0) && rhs == body.getArgument(1) &&
         llvm::all_of(body.without_terminator(),
                      [](Operation &op) { return isMemoryEffectFree(&op); });
}

llvm::Expected<Contraction> heddle::matchContraction(linalg::LinalgOp op,
                                                     bool takesSeveralDepths) {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1)
    return refuse(
        op,
        formatv("this op has {0} input(s) and {1} output(s); a "
                "contraction has 2 and 1",
                op.getNumDpsInputs(), op.getNumDpsInits()),
        {"contractions are the only reductions that can be scheduled"});
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  if (reductions.empty() || (reductions.size() > 1 && !takesSeveralDepths))
    return refuse(op, formatv("this op reduces over {0} loops; 1 is supported",
                              reductions.size()));
  if (llvm::Error error = checkOperands(op))
    return error;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Contraction contraction;
  if (llvm::any_of(
          reductions,
          [&](unsigned loop) { return maps[2].isFunctionOfDim(loop); }) ||
      !isa<ShapedType>(op->getOperand(0).getType()) ||
      !isa<ShapedType>(op->getOperand(1).getType()) ||
      !matchBody(*op.getBlock(), contraction))
    return refuse(op, "this op does not compute out + lhs * rhs",
                  {"only casts may come between the inputs and their product, "
                   "and nothing between the product and the sum"});

  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  auto countTwos = [&](unsigned loop) {
    return std::countr_zero<uint64_t>(sizes[loop]);
  };
  contraction.roles.depth =
      static_cast<int>(*std::ranges::max_element(reductions, {}, countTwos));
  for (unsigned result : llvm::seq(maps[2].getNumResults())) {
    unsigned loop = maps[2].getDimPosition(result);
    bool inLhs = maps[0].isFunctionOfDim(loop);
    int &role = inLhs ? contraction.roles.row : contraction.roles.col;
    if (inLhs != maps[1].isFunctionOfDim(loop) &&
        (role < 0 || !takesSeveralDepths || countTwos(loop) >= countTwos(role)))
      role = static_cast<int>(loop);
  }
  return contraction;
}

llvm::Expected<LoopRoles> heddle::matchElementwise(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() || !op.getNumDpsInits())
    return refuse(op, "this op is not elementwise");
  if (llvm::Error error = checkOperands(op))
    return error;
  for (Operation &inner : op.getBlock()->without_terminator()) {
    bool isKnown =
        OpTrait::hasElementwiseMappableTraits(&inner) ||
        isa<arith::ConstantOp, linalg::IndexOp, affine::AffineApplyOp>(inner);
    if (!isKnown || !llvm::all_of(inner.getResultTypes(), isScalar) ||
        !llvm::all_of(inner.getOperandTypes(), isScalar))
      return refuse(
          &inner, formatv("'{0}' cannot work on a whole tile", inner.getName()),
          {"an elementwise body may use arith, math and "
           "linalg.index, on scalars"});
  }
  LoopRoles roles;
  AffineMap out = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  unsigned rank = out.getNumResults();
  if (rank >= 1)
    roles.col = static_cast<int>(out.getDimPosition(rank - 1));
  if (rank >= 2)
    roles.row = static_cast<int>(out.getDimPosition(rank - 2));
  return roles;
}

llvm::Expected<LoopRoles> heddle::getLoopRoles(linalg::LinalgOp op) {
  if (!op.getNumReductionLoops())
    return matchElementwise(op);
  llvm::Expected<Contraction> contraction = matchContraction(op);
  if (!contraction)
    return contraction.takeError();
  return contraction->roles;
}

std::string heddle::getInputTypeName(linalg::LinalgOp op,
                                     const Contraction &contraction,
                                     unsigned input) {
  std::string name =
      formatv("{0}", getElementTypeOrSelf(op->getOperand(input).getType()));
  ArrayRef<Operation *> casts = contraction.casts[input];
  if (!casts.empty() && isa<arith::ExtUIOp, arith::UIToFPOp>(casts.front()))
    name.front() = 'u';
  return name;
}
