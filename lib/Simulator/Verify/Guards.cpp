//===- Guards.cpp - Checks that a reference gets what it needs ------------===//

#include "Simulator/Verify/Guards.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"

using namespace mlir;

static bool isDynamic(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && !shaped.hasStaticShape();
}

/// Whether `op` assumes something that its verifier could not check.
static bool needsGuard(Operation *op) {
  if (isa<tensor::ExtractOp, tensor::InsertOp, tensor::CastOp>(op))
    return true;
  if (isa<tensor::ExtractSliceOp, memref::SubViewOp>(op))
    return op->getNumOperands() > 1 || isDynamic(op->getOperand(0).getType());
  return isa<linalg::LinalgOp>(op) && op->getNumOperands() > 1 &&
         !isa<linalg::FillOp>(op) &&
         llvm::any_of(op->getOperandTypes(), isDynamic);
}

static std::string explain(Operation *op, StringRef problem) {
  return llvm::formatv("{0} at {1}: {2}", op->getName(),
                       heddle::describe(op->getLoc()), problem);
}

static constexpr StringLiteral kLosesElements =
    "the new sizes do not multiply to the old";

static void assertEqual(Operation *op, Value a, Value b,
                        StringRef problem = "the operands' sizes differ") {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  cf::AssertOp::create(
      builder,
      builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, a, b),
      explain(op, problem));
}

/// Such as a pooling's, if its input is smaller than its window.
static void guardNewSizes(tensor::EmptyOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  for (Value size : op.getDynamicSizes())
    if (!size.getDefiningOp<tensor::DimOp>())
      cf::AssertOp::create(
          b,
          arith::CmpIOp::create(
              b, arith::CmpIPredicate::ule, size,
              arith::ConstantIndexOp::create(b, int64_t{1} << 40)),
          explain(op, "a size is below zero"));
}

static void guardExpansion(tensor::ExpandShapeOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> sizes =
      getValueOrCreateConstantIndexOp(b, op.getLoc(), op.getMixedOutputShape());
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices())) {
    Value product = sizes[group.front()];
    for (int64_t part : llvm::drop_begin(group))
      product = b.createOrFold<arith::MulIOp>(product, sizes[part]);
    assertEqual(op, product, b.createOrFold<tensor::DimOp>(op.getSrc(), dim),
                kLosesElements);
  }
}

static void guardReshape(tensor::ReshapeOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value before = arith::ConstantIndexOp::create(b, 1), after = before;
  for (int64_t dim : llvm::seq(op.getSource().getType().getRank()))
    before = b.createOrFold<arith::MulIOp>(
        before, b.createOrFold<tensor::DimOp>(op.getSource(), dim));
  for (int64_t dim : llvm::seq(op.getType().getRank())) {
    Value size = b.createOrFold<tensor::ExtractOp>(
        op.getShape(), ValueRange{arith::ConstantIndexOp::create(b, dim)});
    after = b.createOrFold<arith::MulIOp>(
        after,
        getValueOrCreateCastToIndexLike(b, b.getLoc(), b.getIndexType(), size));
  }
  assertEqual(op, before, after, kLosesElements);
}

/// Upstream checks nothing where some loop is empty.
static void guardLoops(linalg::LinalgOp op) {
  OpBuilder b(op);
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    SmallVector<std::pair<Value, unsigned>> dims;
    op.mapIterationSpaceDimToAllOperandDims(loop, dims);
    auto sizes = llvm::map_to_vector(dims, [&](auto dim) {
      return linalg::createOrFoldDimOp(b, op.getLoc(), dim.first, dim.second);
    });
    for (size_t i = 1; i < sizes.size(); ++i)
      assertEqual(op, sizes[0], sizes[i]);
  }
}

/// Upstream checks only the slices that are read.
static void guardInsertion(tensor::InsertSliceOp op) {
  OpBuilder b(op);
  auto slice = tensor::ExtractSliceOp::create(
      b, op.getLoc(), op.getDest(), op.getMixedOffsets(), op.getMixedSizes(),
      op.getMixedStrides());
  b.setInsertionPoint(slice);
  cast<RuntimeVerifiableOpInterface>(*slice).generateRuntimeVerification(
      b, op.getLoc(),
      [&](Operation *, StringRef problem) { return explain(op, problem); });
  slice.erase();
  b.setInsertionPoint(op);
  int64_t dim = 0;
  for (auto [index, size] : llvm::enumerate(op.getMixedSizes()))
    if (!op.getDroppedDims().test(index))
      assertEqual(
          op, getValueOrCreateConstantIndexOp(b, op.getLoc(), size),
          b.createOrFold<tensor::DimOp>(op.getLoc(), op.getSource(), dim++));
}

/// Checks that `values` have the same sizes, except along `freeDim`.
static void guardSizes(Operation *op, ValueRange values, int64_t freeDim = -1) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto tensors = llvm::filter_to_vector(values, [](Value value) {
    return isa<RankedTensorType>(value.getType());
  });
  for (size_t i = 1; i < tensors.size(); ++i)
    for (int64_t dim :
         llvm::seq(cast<ShapedType>(tensors[i].getType()).getRank()))
      if (dim != freeDim)
        assertEqual(op, b.createOrFold<tensor::DimOp>(tensors[0], dim),
                    b.createOrFold<tensor::DimOp>(tensors[i], dim));
}

bool heddle::sim::isParallelScatter(Operation *op) {
  auto store = dyn_cast<memref::StoreOp>(op);
  auto parent = dyn_cast_if_present<linalg::LinalgOp>(op->getParentOp());
  return store && parent && !parent.getNumReductionLoops() &&
         !parent->isAncestor(store.getMemref().getParentBlock()->getParentOp());
}

/// Checks that no two iterations store to one element.
static void guardScatter(memref::StoreOp store) {
  ImplicitLocOpBuilder b(store.getLoc(), store->getParentOp());
  Value marks = memref::AllocOp::create(
      b, memref::getMixedSizes(b, b.getLoc(), store.getMemref()),
      b.getI1Type());
  Value isFree = arith::ConstantIntOp::create(b, 1, 1),
        isTaken = arith::ConstantIntOp::create(b, 0, 1);
  linalg::FillOp::create(b, isFree, marks);
  b.setInsertionPointAfter(store);
  cf::AssertOp::create(
      b, memref::LoadOp::create(b, marks, store.getIndices()),
      explain(store, "two parallel iterations store to one element"));
  memref::StoreOp::create(b, isTaken, marks, store.getIndices());
}

static SmallVector<Operation *> getHostOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<gpu::LaunchOp, gpu::GPUModuleOp>(op) ? WalkResult::skip()
                                                    : WalkResult::advance();
  });
  return ops;
}

static void addUpstreamGuard(Operation *op) {
  OpBuilder b(op);
  cast<RuntimeVerifiableOpInterface>(op).generateRuntimeVerification(
      b, op->getLoc(), explain);
}

void heddle::sim::guardAccesses(ModuleOp module) {
  module.getContext()->loadDialect<cf::ControlFlowDialect>();
  for (Operation *op : getHostOps(module))
    if (isa<memref::LoadOp, memref::StoreOp>(op))
      addUpstreamGuard(op);
}

void heddle::sim::addGuards(ModuleOp module) {
  module.getContext()->loadDialect<cf::ControlFlowDialect>();
  for (Operation *op : getHostOps(module)) {
    if (auto empty = dyn_cast<tensor::EmptyOp>(op))
      guardNewSizes(empty);
    if (auto expansion = dyn_cast<tensor::ExpandShapeOp>(op);
        expansion && isDynamic(expansion.getSrcType()))
      guardExpansion(expansion);
    if (auto reshape = dyn_cast<tensor::ReshapeOp>(op);
        reshape && reshape.getSource().getType().hasRank() &&
        reshape.getType().hasRank())
      guardReshape(reshape);
    if (auto insert = dyn_cast<tensor::InsertSliceOp>(op);
        insert && (op->getNumOperands() > 2 || isDynamic(insert.getType())))
      guardInsertion(insert);
    if (auto structured = dyn_cast<linalg::LinalgOp>(op);
        structured && needsGuard(op))
      guardLoops(structured);
    if (auto concat = dyn_cast<tensor::ConcatOp>(op))
      guardSizes(op, op->getOperands(), static_cast<int64_t>(concat.getDim()));
    if (op->hasTrait<OpTrait::Elementwise>() &&
        llvm::any_of(op->getOperandTypes(), isDynamic))
      guardSizes(op, op->getOperands());
    if (isParallelScatter(op))
      guardScatter(cast<memref::StoreOp>(op));
    if (isa<RuntimeVerifiableOpInterface>(op) && needsGuard(op))
      addUpstreamGuard(op);
  }
}
