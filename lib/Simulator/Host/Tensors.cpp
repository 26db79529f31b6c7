//===- Tensors.cpp - Tensor ops that upstream cannot bufferize ------------===//

#include "Simulator/Host/Expansions.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

using namespace mlir;
using namespace heddle;

/// Upstream cannot bufferize a tensor.concat or a tensor.pad with empty parts.
static void dropEmptyParts(ModuleOp module) {
  module.walk([](tensor::ConcatOp op) {
    auto parts = llvm::filter_to_vector(op.getInputs(), [&](Value part) {
      return cast<ShapedType>(part.getType()).getDimSize(op.getDim()) != 0;
    });
    if (op.getType().hasStaticShape() && !op.getType().getNumElements())
      IRRewriter(op).replaceOpWithNewOp<tensor::EmptyOp>(op, op.getType(),
                                                         ValueRange());
    else if (!parts.empty())
      op->setOperands(parts);
  });
  module.walk([](tensor::PadOp op) {
    if (!llvm::is_contained(op.getSourceType().getShape(), 0))
      return;
    IRRewriter rewriter(op);
    ReifiedRankedShapedTypeDims shapes;
    if (failed(reifyResultShapes(rewriter, op, shapes)))
      return;
    SmallVector<Value> sizes;
    for (auto [dim, size] : llvm::enumerate(shapes.front()))
      if (op.getResultType().isDynamicDim(dim))
        sizes.push_back(
            getValueOrCreateConstantIndexOp(rewriter, op.getLoc(), size));
    auto padding = tensor::GenerateOp::create(rewriter, op.getLoc(),
                                              op.getResultType(), sizes);
    padding.getBody().takeBody(op.getRegion());
    rewriter.replaceOp(op, padding);
  });
}

/// Replaces `op` by a tensor like `like`, whose elements follow from their
/// place.
static void
generate(Operation *op, Value like,
         function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> getElement) {
  IRRewriter rewriter(op);
  rewriter.replaceOpWithNewOp<tensor::GenerateOp>(
      op, like.getType(),
      tensor::createDynamicDimValues(rewriter, op->getLoc(), like),
      [&](OpBuilder &inner, Location location, ValueRange place) {
        ImplicitLocOpBuilder b(location, inner);
        tensor::YieldOp::create(b, getElement(b, place));
      });
}

static void expandPack(linalg::PackOp op) {
  generate(op, op.getDest(),
           [&](ImplicitLocOpBuilder &b, ValueRange place) -> Value {
             size_t rank = op.getSourceRank();
             SmallVector<Value> from(place.take_front(rank));
             for (auto [outer, dim] : llvm::enumerate(op.getOuterDimsPerm()))
               from[dim] = place[outer];
             Value isInside = arith::ConstantIntOp::create(b, 1, 1);
             for (auto [dim, tile, inner] :
                  llvm::zip(op.getInnerDimsPos(), op.getMixedTiles(),
                            place.drop_front(rank))) {
               Value first = arith::MulIOp::create(
                   b, from[dim],
                   getValueOrCreateConstantIndexOp(b, b.getLoc(), tile));
               from[dim] = arith::AddIOp::create(b, first, inner);
               Value size = tensor::DimOp::create(b, op.getSource(), dim);
               isInside = arith::AndIOp::create(
                   b, isInside,
                   arith::CmpIOp::create(b, arith::CmpIPredicate::ult,
                                         from[dim], size));
             }
             Type element = op.getSourceType().getElementType();
             auto choice = scf::IfOp::create(b, element, isInside,
                                             /*withElseRegion=*/true);
             OpBuilder::InsertionGuard guard(b);
             b.setInsertionPointToStart(choice.thenBlock());
             scf::YieldOp::create(
                 b, Value(tensor::ExtractOp::create(b, op.getSource(), from)));
             b.setInsertionPointToStart(choice.elseBlock());
             scf::YieldOp::create(b, op.getPaddingValue()
                                         ? op.getPaddingValue()
                                         : Value(arith::ConstantOp::create(
                                               b, b.getZeroAttr(element))));
             return choice.getResult(0);
           });
}

static void expandUnpack(linalg::UnPackOp op) {
  generate(op, op.getDest(),
           [&](ImplicitLocOpBuilder &b, ValueRange place) -> Value {
             SmallVector<Value> outer(place), from(place);
             for (auto [dim, tile] :
                  llvm::zip(op.getInnerDimsPos(), op.getMixedTiles())) {
               Value size =
                   getValueOrCreateConstantIndexOp(b, b.getLoc(), tile);
               from[dim] = outer[dim] =
                   arith::DivUIOp::create(b, place[dim], size);
               from.push_back(arith::RemUIOp::create(b, place[dim], size));
             }
             for (auto [position, dim] : llvm::enumerate(op.getOuterDimsPerm()))
               from[position] = outer[dim];
             return tensor::ExtractOp::create(b, op.getSource(), from);
           });
}

void sim::expandTensorOpsOnHost(ModuleOp module) {
  module.getContext()->loadDialect<scf::SCFDialect, tensor::TensorDialect>();
  dropEmptyParts(module);
  module.walk(expandPack);
  module.walk(expandUnpack);
}
