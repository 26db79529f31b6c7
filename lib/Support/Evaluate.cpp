//===- Evaluate.cpp - Folding a value, given others -----------------------===//

#include "Support/Evaluate.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#include "mlir/IR/Operation.h"
#include "mlir/IR/OwningOpRef.h"

using namespace mlir;

Attribute heddle::evaluate(Value value, DenseMap<Value, Attribute> &known) {
  Operation *op = value.getDefiningOp();
  if (!op || known.contains(value))
    return known.lookup(value);
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return evaluate(operand, known);
  });
  SmallVector<OpFoldResult> results;
  // A fold may change its op in place, so it gets a copy.
  OwningOpRef<Operation *> copy = op->cloneWithoutRegions();
  if (op->getNumRegions() || llvm::is_contained(operands, nullptr) ||
      failed(copy->fold(operands, results)) || results.size() != 1)
    return known[value] = nullptr;
  auto same = dyn_cast<Value>(results.front());
  Attribute result =
      same ? evaluate(same, known) : cast<Attribute>(results.front());
  return known[value] = result;
}

static Attribute findScalar(Value value) {
  using namespace arith;
  Attribute constant;
  if (matchPattern(value, m_Constant(&constant))) {
    auto splat = dyn_cast<SplatElementsAttr>(constant);
    return splat ? splat.getSplatValue<Attribute>() : constant;
  }
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<vector::BroadcastOp, ExtFOp, TruncFOp, SIToFPOp,
                       ExtSIOp>(op))
    return {};
  constant = findScalar(op->getOperand(0));
  auto type = dyn_cast<FloatType>(getElementTypeOrSelf(value));
  if (!constant || !type)
    return constant;
  APFloat number(type.getFloatSemantics());
  bool isInexact = false;
  if (auto integer = dyn_cast<IntegerAttr>(constant)) {
    number.convertFromAPInt(integer.getValue(), /*IsSigned=*/true,
                            APFloat::rmNearestTiesToEven);
  } else {
    number = cast<FloatAttr>(constant).getValue();
    number.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                   &isInexact);
  }
  return FloatAttr::get(type, number);
}

std::optional<double> heddle::findNumber(Value value) {
  Attribute constant = findScalar(value);
  if (auto integer = dyn_cast_if_present<IntegerAttr>(constant))
    return integer.getValue().signedRoundToDouble();
  if (auto real = dyn_cast_if_present<FloatAttr>(constant))
    return real.getValueAsDouble();
  return std::nullopt;
}
