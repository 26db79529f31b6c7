//===- TmTensor.cpp - torch-mlir's scan, sort and scatter -----------------===//

#include "Import/TmTensor.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle::tm_tensor;

#include "Import/TmTensorDialect.cpp.inc"

#define GET_OP_CLASSES
#include "Import/TmTensor.cpp.inc"

void TmTensorDialect::initialize() {
  addOperations<ScanOp, SortOp, ScatterOp, YieldOp>();
}

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

/// The body takes two elements of each of `tensors`, and yields a `type`.
template <typename Op>
static LogicalResult verifyBody(Op op, ValueRange tensors, Type type) {
  SmallVector<Type> pairs;
  for (Value tensor : tensors)
    pairs.append(2, getElementTypeOrSelf(tensor));
  Block &body = op.getBody().front();
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!llvm::equal(body.getArgumentTypes(), pairs) || !yield ||
      yield.getValue().getType() != type)
    return op.emitOpError("needs a body that takes ")
           << TypeRange(pairs) << " and yields " << type;
  if (op.getOutputs().getTypes() != op.getResultTypes())
    return op.emitOpError("needs a result like each of its outputs");
  return success();
}

LogicalResult ScanOp::verifyRegions() {
  if (getInputs().size() != 1 || getOutputs().size() != 2 ||
      getDimension() >= getShape(getInputs()[0]).size())
    return emitOpError("needs an input with that dimension, and two outputs");
  Value input = getInputs()[0];
  Type element = getElementTypeOrSelf(input);
  SmallVector<int64_t> rest(getShape(input));
  rest.erase(rest.begin() + getDimension());
  if (failed(
          verifyCompatibleShape(getShape(input), getShape(getOutputs()[0]))) ||
      failed(verifyCompatibleShape(rest, getShape(getOutputs()[1]))) ||
      llvm::any_of(getOutputs(), [&](Value output) {
        return getElementTypeOrSelf(output) != element;
      }))
    return emitOpError("needs outputs like its input, the second without the "
                       "dimension");
  return verifyBody(*this, input, element);
}

LogicalResult SortOp::verifyRegions() {
  if (!getInputs().empty() || getOutputs().empty() ||
      failed(verifyCompatibleShapes(getOutputs().getTypes())) ||
      getDimension() >= getShape(getOutputs()[0]).size())
    return emitOpError("needs only outputs, of one shape with that dimension");
  return verifyBody(*this, getOutputs(), IntegerType::get(getContext(), 1));
}

LogicalResult ScatterOp::verifyRegions() {
  if (getInputs().size() != 2 || getOutputs().size() != 1)
    return emitOpError("needs updates and indices, and one output");
  ArrayRef<int64_t> updates = getShape(getInputs()[0]),
                    indices = getShape(getInputs()[1]);
  int64_t rank = std::ssize(getShape(getOutputs()[0]));
  Type element = getElementTypeOrSelf(getOutputs()[0]);
  if (updates.empty() || std::ssize(updates) > rank + 1 ||
      getElementTypeOrSelf(getInputs()[0]) != element)
    return emitOpError("needs updates that are a list of slices of its output");
  if (!getElementTypeOrSelf(getInputs()[1]).isSignlessInteger() ||
      failed(verifyCompatibleShape(
          indices, {updates.front(), std::ssize(getDimensionMap())})) ||
      llvm::any_of(getDimensionMap(),
                   [&](int64_t dim) { return dim < 0 || dim >= rank; }))
    return emitOpError("needs a row of integers for each update, with one for "
                       "each dimension of its output in dimension_map");
  return verifyBody(*this, getOutputs(), element);
}
