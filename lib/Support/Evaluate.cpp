//===- Evaluate.cpp - Folding a value, given others -----------------------===//

#include "Support/Evaluate.h"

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
