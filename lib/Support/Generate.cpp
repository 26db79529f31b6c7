//===- Generate.cpp - A tensor, from a formula for its elements -----------===//

#include "Support/Generate.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;

Value heddle::generate(ImplicitLocOpBuilder &b, Value empty,
                       function_ref<Value(ValueRange)> element) {
  int64_t rank = cast<ShapedType>(empty.getType()).getRank();
  auto op = linalg::GenericOp::create(
      b, empty.getType(), ValueRange(), empty, b.getMultiDimIdentityMap(rank),
      SmallVector(rank, utils::IteratorType::parallel),
      [](OpBuilder &, Location, ValueRange) {});
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(op.getBody());
  auto place = llvm::map_to_vector(llvm::seq(rank), [&](int64_t loop) -> Value {
    return linalg::IndexOp::create(b, loop);
  });
  linalg::YieldOp::create(b, element(place));
  return op.getResult(0);
}

Value heddle::inlineBody(OpBuilder &b, Block &body, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator())
    b.clone(op, mapping);
  return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
}

void heddle::assertWithin(ImplicitLocOpBuilder &b, Value index, Value shaped,
                          size_t dim, StringRef op) {
  Value size = linalg::createOrFoldDimOp(b, b.getLoc(), shaped,
                                         static_cast<int64_t>(dim));
  cf::AssertOp::create(
      b, arith::CmpIOp::create(b, arith::CmpIPredicate::ult, index, size),
      ("an index of " + op + " is out of bounds").str());
}
