//===- Tables.cpp - Products that read pages where they lie ---------------===//

#include "Linalg/Tables.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace heddle;

namespace {
/// A look-up that copies whole pages: `out[i...] = source[table[i...], i...]`.
struct PagedCopy {
  static std::optional<PagedCopy> match(linalg::GenericOp op);
  /// `groups` has the dimensions of the output that make each one of `type`.
  Value createView(MemRefType type, ArrayRef<ReassociationIndices> groups);

  linalg::GenericOp op;
  Value source, table;
  /// For each dimension of the output.
  SmallVector<int64_t> strides, tableStrides;
  int64_t offset = 0;
};
} // namespace

static bool isDense(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && type.hasStaticShape() && type.getNumElements() &&
         type.getLayout().isIdentity() &&
         !buffer.getDefiningOp<tile::UnfoldOp>();
}

/// The ops that may write `buffer`, through any view.
static SmallVector<Operation *> findWriters(Value buffer) {
  SmallVector<Operation *> writers;
  SmallVector<Value> views = {getRootBuffer(buffer)};
  for (size_t i = 0; i < views.size(); ++i) {
    for (Operation *user : views[i].getUsers()) {
      if (user->getNumResults() &&
          getViewSource(user->getResult(0)) == views[i])
        views.push_back(user->getResult(0));
      else if (!isa<MemoryEffectOpInterface>(user) ||
               hasEffect<MemoryEffects::Write>(user, views[i]))
        writers.push_back(user);
    }
  }
  return writers;
}

/// Looks through casts, and through PyTorch's test for an index from the end.
static Value findEntry(Value index, int64_t pages) {
  while (isa_and_present<arith::IndexCastOp, arith::ExtSIOp>(
             index.getDefiningOp()) &&
         (index.getType().isIndex() || index.getType().isInteger(64)))
    index = index.getDefiningOp()->getOperand(0);
  auto choice = index.getDefiningOp<arith::SelectOp>();
  auto test =
      choice ? choice.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  auto wrapped =
      choice ? choice.getTrueValue().getDefiningOp<arith::AddIOp>() : nullptr;
  if (!test || !wrapped || test.getPredicate() != arith::CmpIPredicate::slt ||
      !isZeroInteger(test.getRhs()) ||
      !isConstantIntValue(wrapped.getRhs(), pages))
    return index;
  Value entry = findEntry(choice.getFalseValue(), pages);
  return findEntry(test.getLhs(), pages) == entry &&
                 findEntry(wrapped.getLhs(), pages) == entry
             ? entry
             : index;
}

std::optional<PagedCopy> PagedCopy::match(linalg::GenericOp op) {
  if (!op.hasPureBufferSemantics() || op.getNumDpsInits() != 1 ||
      op.getNumReductionLoops())
    return std::nullopt;
  auto load = op.getBody()
                  ->getTerminator()
                  ->getOperand(0)
                  .getDefiningOp<memref::LoadOp>();
  AffineMap out = op.getIndexingMapsArray().back();
  if (!load || !isDense(load.getMemref()) || load.getIndices().empty() ||
      !out.isPermutation() ||
      !llvm::all_of(*op.getBody(), [&](Operation &inner) {
        return &inner == load || isMemoryEffectFree(&inner);
      }))
    return std::nullopt;
  PagedCopy copy{op, load.getMemref(), Value(),
                 SmallVector<int64_t>(out.getNumResults()),
                 SmallVector<int64_t>(out.getNumResults())};
  auto getPlace = [&](uint64_t loop) {
    return *out.getResultPosition(getAffineDimExpr(loop, op.getContext()));
  };
  SmallVector<int64_t> steps = load.getMemRefType().getStridesAndOffset().first;
  for (auto [index, step] :
       llvm::drop_begin(llvm::zip(load.getIndices(), steps))) {
    if (auto loop = index.getDefiningOp<linalg::IndexOp>())
      copy.strides[getPlace(loop.getDim())] += step;
    else if (std::optional<int64_t> constant = getConstantIntValue(index))
      copy.offset += *constant * step;
    else
      return std::nullopt;
  }

  auto entry = dyn_cast<BlockArgument>(
      findEntry(load.getIndices().front(), load.getMemRefType().getDimSize(0)));
  if (!entry || entry.getOwner() != op.getBody() ||
      !op.isDpsInput(op.getMatchingOpOperand(entry)))
    return std::nullopt;
  OpOperand *table = op.getMatchingOpOperand(entry);
  AffineMap map = op.getMatchingIndexingMap(table);
  copy.table = table->get();
  if (!isDense(copy.table) ||
      !map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
      !findWriters(copy.table).empty() ||
      !isDistinctBuffer(getRootBuffer(copy.table)))
    return std::nullopt;
  steps = cast<MemRefType>(copy.table.getType()).getStridesAndOffset().first;
  for (auto [index, step] : llvm::zip(map.getResults(), steps))
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      copy.tableStrides[getPlace(loop.getPosition())] = step;
  return copy;
}

Value PagedCopy::createView(MemRefType type,
                            ArrayRef<ReassociationIndices> groups) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto getAll = [&](ArrayRef<int64_t> numbers) {
    return llvm::map_to_vector(numbers, [&](int64_t number) -> Value {
      return arith::ConstantIndexOp::create(b, number);
    });
  };
  auto entries = cast<MemRefType>(table.getType()),
       pages = cast<MemRefType>(source.getType());
  Value flat = memref::ReinterpretCastOp::create(
      b, entries.clone({entries.getNumElements()}), table, /*offset=*/0,
      ArrayRef{entries.getNumElements()}, ArrayRef<int64_t>{1});
  auto digits = llvm::map_to_vector(
      groups, [](const ReassociationIndices &group) -> int64_t {
        return std::ssize(group);
      });
  return tile::UnfoldOp::create(
      b, type, source, getAll(offset).front(),
      getAll(op.getShape(op.getDpsInitOperand(0))), getAll(strides),
      ValueRange(), b.getDenseI64ArrayAttr(digits), AffineMapAttr(), UnitAttr(),
      flat, b.getDenseI64ArrayAttr(tableStrides),
      b.getI64IntegerAttr(pages.getNumElements() / pages.getDimSize(0)));
}

/// Whether only products read `buffer`, and nothing writes `source` before they
/// have.
static bool feedsProducts(Value buffer, Operation *copy, Value source) {
  return llvm::all_of(buffer.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (user == copy || isa<memref::DeallocOp>(user))
      return true;
    if (auto collapse = dyn_cast<memref::CollapseShapeOp>(user))
      return getAllocation(buffer) && collapse.getType().getRank() &&
             feedsProducts(collapse, copy, source);
    return isContraction(user) &&
           cast<linalg::LinalgOp>(user).isDpsInput(&use) &&
           user->getBlock() == copy->getBlock() &&
           copy->isBeforeInBlock(user) &&
           llvm::all_of(findWriters(source), [&](Operation *writer) {
             return writer->getBlock() == copy->getBlock() &&
                    (writer->isBeforeInBlock(copy) ||
                     user->isBeforeInBlock(writer));
           });
  });
}

static void readThrough(RewriterBase &rewriter, PagedCopy copy) {
  Value buffer = copy.op.getDpsInits().front();
  if (!getAllocation(buffer) || !isDense(buffer) ||
      !isDistinctBuffer(getRootBuffer(copy.source)) ||
      !feedsProducts(buffer, copy.op, copy.source))
    return;
  auto type = cast<MemRefType>(buffer.getType());
  auto each = llvm::map_to_vector(llvm::seq(type.getRank()), [](int64_t dim) {
    return ReassociationIndices{dim};
  });
  for (OpOperand &use : llvm::make_early_inc_range(buffer.getUses())) {
    if (auto collapse = dyn_cast<memref::CollapseShapeOp>(use.getOwner()))
      rewriter.replaceOp(collapse,
                         copy.createView(collapse.getType(),
                                         collapse.getReassociationIndices()));
    else if (isContraction(use.getOwner()))
      use.set(copy.createView(type, each));
  }
  rewriter.eraseOp(copy.op);
  eraseIfUnused(rewriter, buffer);
}

PlannedRewrite heddle::planReadThroughTables(Operation *scope) {
  return [scope](RewriterBase &rewriter) {
    SmallVector<linalg::GenericOp> ops;
    scope->walk([&](linalg::GenericOp op) { ops.push_back(op); });
    for (linalg::GenericOp op : ops)
      if (std::optional<PagedCopy> copy =
              op == scope ? std::nullopt : PagedCopy::match(op))
        readThrough(rewriter, *copy);
    return SmallVector<Operation *>();
  };
}
