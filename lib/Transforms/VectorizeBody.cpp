//===- VectorizeBody.cpp - A linalg body on whole tiles -------------------===//

#include "Transforms/VectorizeBody.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace heddle;

Value heddle::asTile(OpBuilder &builder, Value value, Coord shape) {
  if (isa<VectorType>(value.getType()))
    return value;
  return builder.createOrFold<vector::BroadcastOp>(
      value.getLoc(), VectorType::get({shape.row, shape.col}, value.getType()),
      value);
}

Operation *heddle::applyToTiles(OpBuilder &builder, Operation *op,
                                SmallVector<Value> operands, Coord shape) {
  SmallVector<Type> types(op->getResultTypes());
  Location loc = op->getLoc();
  if (llvm::any_of(ValueRange(operands).getTypes(),
                   llvm::IsaPred<VectorType>)) {
    for (Value &operand : operands)
      operand = asTile(builder, operand, shape);
    for (Type &type : types)
      type = VectorType::get({shape.row, shape.col}, type);

    // The padding of a ragged tile is zero, and must not be divided by.
    if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op)) {
      Type type = types.front();
      Value zero =
          arith::ConstantOp::create(builder, loc, builder.getZeroAttr(type));
      Value one =
          arith::ConstantOp::create(builder, loc, builder.getOneAttr(type));
      Value isZero = builder.createOrFold<arith::CmpIOp>(
          loc, arith::CmpIPredicate::eq, operands[1], zero);
      operands[1] =
          builder.createOrFold<arith::SelectOp>(loc, isZero, one, operands[1]);
    }
  }
  return builder.create(loc, op->getName().getIdentifier(), operands, types,
                        op->getAttrs());
}

SmallVector<Value>
heddle::vectorizeBody(OpBuilder &builder, linalg::LinalgOp op, Coord shape,
                      IRMapping &mapping,
                      function_ref<Value(unsigned)> getIndex) {
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return mapping.lookupOrDefault(value); });
  };
  auto convert = [&](Operation &inner) {
    Operation *converted =
        applyToTiles(builder, &inner, lookUp(inner.getOperands()), shape);
    mapping.map(inner.getResults(), converted->getResults());
  };
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner)) {
      mapping.map(index.getResult(), getIndex(index.getDim()));
    } else if (auto apply = dyn_cast<affine::AffineApplyOp>(inner)) {
      Block scalar;
      OpBuilder scalarBuilder(builder.getContext());
      scalarBuilder.setInsertionPointToEnd(&scalar);
      AffineMap map = apply.getAffineMap();
      Value result = affine::expandAffineExpr(
          scalarBuilder, apply.getLoc(), map.getResult(0),
          apply.getOperands().take_front(map.getNumDims()),
          apply.getOperands().drop_front(map.getNumDims()));
      llvm::for_each(scalar, convert);
      mapping.map(apply.getResult(), mapping.lookupOrDefault(result));
      for (Operation &expanded : scalar)
        for (Value value : expanded.getResults())
          mapping.erase(value);
    } else {
      convert(inner);
    }
  }
  return llvm::map_to_vector(
      lookUp(op.getBlock()->getTerminator()->getOperands()),
      [&](Value value) { return asTile(builder, value, shape); });
}
