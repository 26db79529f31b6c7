//===- Scalars.cpp - Elements of tensors, read where they are used --------===//

#include "Analysis/Contraction.h"
#include "Analysis/HostWork.h"
#include "Linalg/Layers/Layers.h"
#include "Linalg/Legalize/Legalize.h"
#include "Linalg/Legalize/SymbolicSizes.h"
#include "Support/Rewrite.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace heddle;
using linalg::GenericOp;
using linalg::LinalgOp;

static bool computesScalar(Operation *op) {
  return op && op->getNumResults() == 1 && op->getNumOperands() &&
         op->getResult(0).getType().isIntOrIndexOrFloat() &&
         (isa<tensor::ExtractOp>(op) ||
          llvm::is_contained({"arith", "math", "affine"},
                             op->getName().getDialectNamespace())) &&
         isMemoryEffectFree(op) && !op->getNumRegions();
}

/// The ops that compute `values` from sizes, arguments and tensors, in order.
static llvm::SetVector<Operation *> findSlice(ArrayRef<Value> values) {
  llvm::SetVector<Operation *> slice;
  auto add = [&](Value value) {
    if (computesScalar(value.getDefiningOp()))
      slice.insert(value.getDefiningOp());
  };
  llvm::for_each(values, add);
  for (size_t done = 0; done < slice.size();)
    llvm::for_each(slice[done++]->getOperands(), add);
  return topologicalSort(slice);
}

bool heddle::isDeviceScalar(Value value) {
  // A launcher has only arithmetic on 64-bit integers.
  return llvm::any_of(findSlice(value), [](Operation *op) {
    Type type = op->getResult(0).getType();
    return isa<tensor::ExtractOp, arith::FPToSIOp, arith::FPToUIOp,
               arith::CmpFOp, arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(
               op) ||
           (!type.isIndex() && !type.isInteger(64) && !type.isInteger(1));
  });
}

/// Computes `values` again at the start of `body`, for its own uses.
static void recompute(ArrayRef<Value> values, Block &body) {
  auto b = OpBuilder::atBlockBegin(&body);
  IRMapping mapping;
  for (Operation *op : findSlice(values))
    b.clone(*op, mapping);
  for (Value value : values)
    replaceAllUsesInRegionWith(value, mapping.lookup(value), *body.getParent());
}

static bool sinkInto(RewriterBase &rewriter, LinalgOp op) {
  llvm::SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  captured.insert_range(op.getDpsInputs());
  auto values = llvm::filter_to_vector(captured, isDeviceScalar);
  if (values.empty())
    return false;
  rewriter.setInsertionPoint(op);
  auto generic = dyn_cast<GenericOp>(*op);
  if (!generic)
    generic = linalg::generalizeNamedOp(rewriter, op).value_or(nullptr);
  if (!generic)
    return false;
  SmallVector<std::pair<Value, AffineMap>> inputs;
  for (OpOperand *input : generic.getDpsInputOperands())
    if (!llvm::is_contained(values, input->get()))
      inputs.emplace_back(input->get(), generic.getMatchingIndexingMap(input));
  GenericOp sunk = withInputs(rewriter, generic, inputs);
  auto *own = sunk.getBody()->args_begin();
  auto arguments =
      llvm::map_to_vector(generic->getOperands(), [&](Value operand) -> Value {
        return llvm::is_contained(values, operand) ? operand : *own++;
      });
  rewriter.mergeBlocks(generic.getBody(), sunk.getBody(), arguments);
  rewriter.replaceOp(generic, sunk);
  recompute(values, *sunk.getBody());
  return true;
}

/// A test of data gets a kernel with no loops.
static bool sinkAssertion(cf::AssertOp op) {
  if (!isDeviceScalar(op.getArg()))
    return false;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto kernel =
      GenericOp::create(b, ValueRange(), ValueRange(), ArrayRef<AffineMap>(),
                        ArrayRef<utils::IteratorType>(),
                        [](OpBuilder &inside, Location loc, ValueRange) {
                          linalg::YieldOp::create(inside, loc);
                        });
  op->moveBefore(kernel.getBody()->getTerminator());
  recompute(Value(op.getArg()), *kernel.getBody());
  return true;
}

bool heddle::sinkScalars(RewriterBase &rewriter, func::FuncOp function) {
  SmallVector<LinalgOp> ops;
  function.walk([&](LinalgOp op) {
    if (isHostWork(op))
      ops.push_back(op);
  });
  bool hasChanged = false;
  for (LinalgOp op : ops)
    hasChanged |= sinkInto(rewriter, op);
  for (auto op : llvm::to_vector(function.front().getOps<cf::AssertOp>()))
    hasChanged |= sinkAssertion(op);
  return hasChanged;
}

/// Whether a contraction takes `op`'s result, through a few ops at most.
static bool feedsProduct(Operation *op, int reach = 8) {
  return reach && llvm::any_of(op->getUsers(), [&](Operation *user) {
           return isContraction(user) ||
                  (!isa<tensor::DimOp>(user) && feedsProduct(user, reach - 1));
         });
}

namespace {
/// Makes an operand of one tensor.extract.
struct ExtractRaiser {
  AffineExpr findIndex(Value index, int64_t dim);
  bool run();

  GenericOp op;
  tensor::ExtractOp read;
  SymbolicSizes &sizes;
  /// The dimensions that must be as long as their loops, though they might not.
  SmallVector<std::pair<int64_t, unsigned>> assumed;
};
} // namespace

/// The loop or the constant that `index` is, if it stays within `dim`.
AffineExpr ExtractRaiser::findIndex(Value index, int64_t dim) {
  Polynomial size = sizes.getSize(read.getTensor(), dim);
  if (std::optional<int64_t> number = getConstantIntValue(index)) {
    if (*number < 0 || *number >= size.getNumber().value_or(0))
      return {};
    // A copy stays one, whatever its sizes of 1.
    bool isLoop = size == 1 && read.getIndices().size() == op.getNumLoops() &&
                  op.getStaticLoopRanges()[dim] == 1;
    return isLoop ? getAffineDimExpr(dim, op.getContext())
                  : getAffineConstantExpr(*number, op.getContext());
  }
  // A broadcast picks 0 where the size is 1, but so does a loop that long.
  auto select = index.getDefiningOp<arith::SelectOp>();
  if (select) {
    auto test = select.getCondition().getDefiningOp<arith::CmpIOp>();
    if (test && test.getPredicate() == arith::CmpIPredicate::eq &&
        isOneInteger(test.getRhs()) && sizes.get(test.getLhs()) == size &&
        isZeroInteger(select.getTrueValue()))
      index = select.getFalseValue();
  }
  auto loop = index.getDefiningOp<linalg::IndexOp>();
  Value operand;
  unsigned own = 0;
  if (!loop ||
      failed(op.mapIterationSpaceDimToOperandDim(loop.getDim(), operand, own)))
    return {};
  if (Polynomial extent = sizes.getSize(operand, own); extent != size) {
    // PyTorch exports a size of 1 as static. So two dynamic ones that meet in a
    // product are equal, though the export may read them from two arguments.
    if (!select || extent.getNumber() || size.getNumber() || !feedsProduct(op))
      return {};
    assumed.emplace_back(dim, loop.getDim());
  }
  return getAffineDimExpr(loop.getDim(), op.getContext());
}

bool ExtractRaiser::run() {
  if (read.getTensor().getParentBlock() == op.getBody())
    return false;
  SmallVector<AffineExpr> indices;
  for (auto [dim, index] : llvm::enumerate(read.getIndices())) {
    indices.push_back(findIndex(index, static_cast<int64_t>(dim)));
    if (!indices.back())
      return false;
  }
  ImplicitLocOpBuilder b(op.getLoc(), op);
  for (auto [dim, loop] : assumed) {
    Value operand;
    unsigned own = 0;
    (void)op.mapIterationSpaceDimToOperandDim(loop, operand, own);
    Value size = tensor::DimOp::create(b, read.getTensor(), dim);
    cf::AssertOp::create(
        b,
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, size,
                              tensor::DimOp::create(b, operand, own)),
        "the dynamic sizes of a product's operands must be equal");
  }
  int64_t place = op.getNumDpsInputs();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.insert(maps.begin() + place,
              AffineMap::get(op.getNumLoops(), 0, indices, op.getContext()));
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  op.getInputsMutable().append(read.getTensor());
  read.replaceAllUsesWith(
      op.getBody()->insertArgument(place, read.getType(), read.getLoc()));
  return true;
}

bool heddle::raiseExtracts(RewriterBase &rewriter, func::FuncOp function) {
  bool hasChanged = false;
  SymbolicSizes sizes;
  function.walk([&](GenericOp op) {
    if (op.hasPureTensorSemantics())
      for (auto read : op.getBody()->getOps<tensor::ExtractOp>())
        hasChanged |= ExtractRaiser{op, read, sizes}.run();
  });
  eraseDeadOps(rewriter, function);
  return hasChanged;
}
