//===- Softmax.cpp - linalg.softmax on buffers ----------------------------===//

#include "Support/Softmax.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

SmallVector<Operation *> heddle::expandSoftmax(RewriterBase &rewriter,
                                               linalg::SoftmaxOp op) {
  op.getContext()->loadDialect<math::MathDialect>();
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value input = op.getInput();
  // A narrow sum would stop growing: f16's at 2048.
  Type element = getElementTypeOrSelf(input);
  bool isNarrow = element.getIntOrFloatBitWidth() < 32;
  FloatType type = isNarrow ? b.getF32Type() : cast<FloatType>(element);
  auto axis = static_cast<int64_t>(op.getDimension());
  AffineMap whole = b.getMultiDimIdentityMap(op.getInputOperandRank());
  SmallVector<OpFoldResult> sizes = memref::getMixedSizes(b, b.getLoc(), input);
  sizes.erase(sizes.begin() + axis);

  SmallVector<Operation *> made;
  SmallVector<Value> rows;
  auto addRow = [&](const APFloat &start) {
    rows.push_back(memref::AllocOp::create(b, sizes, type));
    made.push_back(linalg::FillOp::create(
        b, Value(arith::ConstantFloatOp::create(b, type, start)), rows.back()));
    return rows.back();
  };
  // The last operand is the output.
  auto addOp =
      [&](ArrayRef<Value> operands,
          function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> body) {
        SmallVector kinds(whole.getNumDims(), utils::IteratorType::parallel);
        if (llvm::is_contained(rows, operands.back()))
          kinds[axis] = utils::IteratorType::reduction;
        auto maps = llvm::map_to_vector(operands, [&](Value operand) {
          return llvm::is_contained(rows, operand) ? whole.dropResult(axis)
                                                   : whole;
        });
        made.push_back(linalg::GenericOp::create(
            b, operands.drop_back(), operands.back(), maps, kinds,
            [&](OpBuilder &builder, Location loc, ValueRange scalars) {
              ImplicitLocOpBuilder inner(loc, builder);
              SmallVector<Value> wide(scalars);
              if (isNarrow)
                wide.front() = arith::ExtFOp::create(inner, type, wide.front());
              Value result = body(inner, wide);
              if (result.getType() != scalars.back().getType())
                result = arith::TruncFOp::create(inner, element, result);
              linalg::YieldOp::create(inner, result);
            }));
      };
  auto getWeight = [](ImplicitLocOpBuilder &in, ValueRange x) -> Value {
    return math::ExpOp::create(in, arith::SubFOp::create(in, x[0], x[1]));
  };

  Value most =
      addRow(APFloat::getLargest(type.getFloatSemantics(), /*Negative=*/true));
  addOp({input, most}, [](ImplicitLocOpBuilder &in, ValueRange x) -> Value {
    return arith::MaxNumFOp::create(in, x[0], x[1]);
  });
  Value sum = addRow(APFloat::getZero(type.getFloatSemantics()));
  addOp({input, most, sum},
        [&](ImplicitLocOpBuilder &in, ValueRange x) -> Value {
          return arith::AddFOp::create(in, getWeight(in, x), x[2]);
        });
  addOp(
      {input, most, sum, op.getOutput()},
      [&](ImplicitLocOpBuilder &in, ValueRange x) -> Value {
        // Any other row's sum is at least 1.
        Value divisor =
            op->hasAttr(kZeroRowsAttr)
                ? arith::MaximumFOp::create(
                      in, x[2],
                      arith::ConstantFloatOp::create(
                          in, type, APFloat::getOne(type.getFloatSemantics())))
                : x[2];
        return arith::DivFOp::create(in, getWeight(in, x), divisor);
      });
  // Any sooner, these would stand between the softmax and its consumers.
  if (op->getBlock()->mightHaveTerminator())
    b.setInsertionPoint(op->getBlock()->getTerminator());
  for (Value row : rows)
    memref::DeallocOp::create(b, row);
  rewriter.eraseOp(op);
  return made;
}

llvm::Error heddle::checkSoftmaxes(Operation *scope) {
  linalg::SoftmaxOp bad;
  scope->walk([&](linalg::SoftmaxOp op) {
    if (!isa<FloatType>(op.getInputOperandType().getElementType()) ||
        !isa<FloatType>(op.getOutputOperandType().getElementType()))
      bad = op;
  });
  return bad ? refuse(bad, "a softmax needs floats") : llvm::Error::success();
}
