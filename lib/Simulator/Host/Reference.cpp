//===- Reference.cpp - Running large reductions quickly -------------------===//

#include "Simulator/Host/Reference.h"

#include "Support/RuntimeCalls.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"

using namespace mlir;
using namespace heddle::sim;

static bool isLarge(linalg::LinalgOp op) {
  constexpr uint64_t kLeastWork = 1 << 25;
  if (!op.getNumReductionLoops() || !op.hasPureBufferSemantics() ||
      op.getNumDpsInits() != 1 || !op.hasOnlyProjectedPermutations() ||
      op.getRank(op.getDpsInitOperand(0)) < 2 ||
      op.getRank(op.getDpsInitOperand(0)) != op.getNumParallelLoops())
    return false;
  uint64_t work = 1;
  // A dynamic size counts as huge.
  for (int64_t extent : op.getStaticLoopRanges())
    work = llvm::SaturatingMultiply<uint64_t>(work, extent);
  return work >= kLeastWork;
}

static void restructure(linalg::LinalgOp op) {
  IRRewriter rewriter(op);
  AffineMap out = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  unsigned row = out.getDimPosition(out.getNumResults() - 2);
  unsigned column = out.getDimPosition(out.getNumResults() - 1);
  SmallVector<OpFoldResult> sizes(op.getNumLoops(), rewriter.getIndexAttr(0));
  sizes[row] = rewriter.getIndexAttr(kPatchRows);
  sizes[column] = rewriter.getIndexAttr(kPatchColumns);
  FailureOr<scf::SCFTilingResult> tiled =
      scf::tileUsingSCF(rewriter, cast<TilingInterface>(op.getOperation()),
                        scf::SCFTilingOptions().setTileSizes(sizes));
  if (failed(tiled))
    return;
  rewriter.eraseOp(op);
  auto patch = cast<linalg::LinalgOp>(tiled->tiledOps.front());

  ImplicitLocOpBuilder b(patch.getLoc(), patch);
  SmallVector<Value> origin;
  for (bool isSecond : {row > column, row < column})
    origin.push_back(arith::IndexCastOp::create(
        b, b.getI64Type(),
        cast<scf::ForOp>(tiled->loops[isSecond]).getInductionVar()));
  Value needed = arith::TruncIOp::create(
      b, b.getI1Type(),
      heddle::callExternal(b, symbols::kNeedsPatch, b.getI64Type(), origin)
          .getResult(0));
  patch->moveBefore(scf::IfOp::create(b, needed).thenYield());

  rewriter.setInsertionPoint(patch);
  auto generic = dyn_cast<linalg::GenericOp>(patch.getOperation());
  if (!generic)
    generic = linalg::generalizeNamedOp(rewriter, patch).value_or(nullptr);
  if (!generic)
    return;
  auto order = llvm::to_vector(llvm::seq(generic.getNumLoops()));
  llvm::erase(order, column);
  order.push_back(column);
  (void)linalg::interchangeGenericOp(rewriter, generic, order);
}

bool heddle::sim::restructureReductions(ModuleOp module) {
  SmallVector<linalg::LinalgOp> ops;
  module.walk([&](linalg::LinalgOp op) {
    if (isLarge(op))
      ops.push_back(op);
  });
  llvm::for_each(ops, restructure);
  return !ops.empty();
}

linalg::LinalgOp heddle::sim::findSoleReduction(FunctionOpInterface function) {
  linalg::LinalgOp reduction;
  for (Operation &op : function.getFunctionBody().getOps()) {
    auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
    if (!linalgOp) {
      if (!isa<arith::ConstantOp, tensor::EmptyOp, tensor::DimOp,
               memref::AllocOp, memref::DeallocOp, memref::DimOp,
               func::ReturnOp>(op))
        return {};
    } else if (linalgOp.getNumReductionLoops()) {
      if (std::exchange(reduction, linalgOp) ||
          linalgOp.getNumDpsInits() != 1 ||
          linalgOp.getRank(linalgOp.getDpsInitOperand(0)) < 2)
        return {};
    } else if (reduction) {
      // A consumer may swap the dimensions of a matrix, and no others.
      for (AffineMap map : linalgOp.getIndexingMapsArray())
        if (!map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
            (map.isPermutation() && map.getNumDims() > 2 && !map.isIdentity()))
          return {};
    }
  }
  return reduction;
}
