//===- VectorizeBody.cpp - A linalg body on whole tiles -------------------===//

#include "Linalg/ToTiles/VectorizeBody.h"

#include "Analysis/Contraction.h"
#include "Tile/IR/TileOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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
      type =
          VectorType::get({shape.row, shape.col}, getElementTypeOrSelf(type));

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

static Value negate(ImplicitLocOpBuilder &b, Value mask) {
  return b.createOrFold<arith::XOrIOp>(
      mask,
      asTile(b, arith::ConstantIntOp::create(b, 1, 1), tile::getShape(mask)));
}

void heddle::vectorizeOps(OpBuilder &builder, ArrayRef<Operation *> ops,
                          Coord shape, IRMapping &mapping,
                          function_ref<Value(unsigned)> getIndex, Value mask) {
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return mapping.lookupOrDefault(value); });
  };
  auto getTile = [&](Value value) {
    return asTile(builder, mapping.lookupOrDefault(value), shape);
  };
  auto convert = [&](Operation &inner) {
    Operation *converted =
        applyToTiles(builder, &inner, lookUp(inner.getOperands()), shape);
    mapping.map(inner.getResults(), converted->getResults());
  };
  for (Operation &inner : llvm::make_pointee_range(ops)) {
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
    } else if (auto load = dyn_cast<memref::LoadOp>(inner)) {
      mapping.map(load.getResult(),
                  tile::GatherOp::create(
                      builder, load.getLoc(),
                      VectorType::get({shape.row, shape.col}, load.getType()),
                      load.getMemref(),
                      llvm::map_to_vector(load.getIndices(), getTile), mask,
                      1));
    } else if (auto check = dyn_cast<cf::AssertOp>(inner)) {
      ImplicitLocOpBuilder b(check.getLoc(), builder);
      Value holds = getTile(check.getArg());
      tile::AssertOp::create(
          b, b.createOrFold<arith::OrIOp>(holds, negate(b, mask)),
          check.getMsg());
    } else if (auto branch = dyn_cast<scf::IfOp>(inner)) {
      // Both sides run, each on the elements that take it.
      ImplicitLocOpBuilder b(branch.getLoc(), builder);
      Value taken = getTile(branch.getCondition());
      SmallVector<SmallVector<Value>, 2> sides;
      for (Region &side : branch->getRegions()) {
        if (side.empty())
          continue;
        Value own = b.createOrFold<arith::AndIOp>(
            sides.empty() ? taken : negate(b, taken), mask);
        vectorizeOps(b,
                     llvm::to_vector(llvm::make_pointer_range(
                         side.front().without_terminator())),
                     shape, mapping, getIndex, own);
        sides.push_back(
            llvm::map_to_vector(side.front().back().getOperands(), getTile));
      }
      for (auto [result, x, y] :
           llvm::zip(branch.getResults(), sides.front(), sides.back()))
        mapping.map(result, arith::SelectOp::create(b, taken, x, y));
    } else {
      convert(inner);
    }
  }
}

Value heddle::isWithin(OpBuilder &builder, Coord shape, unsigned dim,
                       Value bound) {
  if (getConstantIntValue(bound).value_or(0) >= shape[dim])
    return {};
  ImplicitLocOpBuilder b(bound.getLoc(), builder);
  auto type = VectorType::get({shape.row, shape.col}, b.getIndexType());
  // A GPU compares 64 bits in two instructions.
  Value position = arith::IndexCastOp::create(
      b, type.clone(b.getI32Type()), tile::CoordinateOp::create(b, type, dim));
  return arith::CmpIOp::create(
      b, arith::CmpIPredicate::slt, position,
      asTile(b, b.createOrFold<arith::IndexCastOp>(b.getI32Type(), bound),
             shape));
}

Value heddle::multiplyTiles(OpBuilder &builder, Location loc, Value lhs,
                            Value rhs, Value acc) {
  AffineExpr m, n, k;
  bindDims(builder.getContext(), m, n, k);
  using enum vector::IteratorType;
  auto product = vector::ContractionOp::create(
      builder, loc, lhs, rhs, acc,
      ArrayRef<ArrayRef<AffineExpr>>{{m, k}, {k, n}, {m, n}},
      ArrayRef{parallel, parallel, reduction});
  if (getElementTypeOrSelf(acc).isInteger(1))
    product.setKind(vector::CombiningKind::OR);
  return product;
}

Value heddle::maskFactor(OpBuilder &builder, Value tile, unsigned dim,
                         Value bound) {
  Coord shape = tile::getShape(tile);
  Operation *extension = tile.getDefiningOp();
  if (isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(extension))
    return applyToTiles(
               builder, extension,
               {maskFactor(builder, extension->getOperand(0), dim, bound)},
               shape)
        ->getResult(0);
  Value exists = isWithin(builder, shape, dim, bound);
  if (!exists)
    return tile;
  auto masked = arith::SelectOp::create(
      builder, tile.getLoc(), exists, tile,
      arith::ConstantOp::create(builder, tile.getLoc(),
                                builder.getZeroAttr(tile.getType())));
  masked->setAttr(kMaskAttr, builder.getUnitAttr());
  return masked;
}
