//===- Dataflow.cpp - Where the elements of a value come from -------------===//

#include "Simulator/Verify/Dataflow.h"

#include "Support/Calls.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace heddle::sim;

static Value getRoot(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

Dataflow::Dataflow(func::FuncOp function) : entry(&function.front()) {
  llvm::SetVector<Operation *> scopes(llvm::from_range,
                                      getReachableFunctions(function));
  for (size_t next = 0; next < scopes.size(); ++next) {
    scopes[next]->walk([&](Operation *op) {
      ops.push_back(op);
      link(op);
      auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
      if (auto kernel =
              launch ? SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(
                           op, launch.getKernel())
                     : nullptr) {
        scopes.insert(kernel);
        for (auto [inner, outer] :
             llvm::zip(kernel.getArguments(), launch.getKernelOperands()))
          addCopy(inner, outer);
      }
    });
  }
}

Value Dataflow::findColumn(Operation *read) const {
  if (!isa<tensor::ExtractOp, memref::LoadOp>(read) ||
      read->getNumOperands() < 2)
    return {};
  auto whole = getOrigin(read->getOperand(0)).getDefiningOp<tensor::ConcatOp>();
  std::optional<int64_t> column =
      getConstantIntValue(read->getOperands().back());
  if (!whole || !column || whole.getDim() + 2 != read->getNumOperands() ||
      whole.getType().getShape() !=
          cast<ShapedType>(read->getOperand(0).getType()).getShape())
    return {};
  for (Value part : whole.getInputs()) {
    int64_t width = cast<ShapedType>(part.getType()).getShape().back();
    if (ShapedType::isDynamic(width))
      break;
    if (*column < width)
      return part;
    *column -= width;
  }
  return {};
}

void Dataflow::link(Operation *op) {
  auto addCopies = [&](ValueRange to, ValueRange from) {
    for (auto [target, source] : llvm::zip(to, from))
      addCopy(target, source);
  };
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op)) {
    for (OpOperand *operand : linalgOp.getOpOperandsMatchingBBargs())
      addCopy(linalgOp.getMatchingBlockArgument(operand), operand->get());
    OperandRange yielded = linalgOp.getBlock()->getTerminator()->getOperands();
    addCopies(op->getNumResults() ? ValueRange(op->getResults())
                                  : ValueRange(llvm::map_to_vector(
                                        linalgOp.getDpsInits(), getRoot)),
              yielded);
  } else if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        op, call.getCalleeAttr());
    addCopies(callee.getArguments(), call.getOperands());
    callee.walk([&](func::ReturnOp exit) {
      addCopies(call.getResults(), exit.getOperands());
    });
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    addCopies(loop.getRegionIterArgs(), loop.getInitArgs());
    addCopies(loop.getRegionIterArgs(), loop.getYieldedValues());
    addCopies(loop.getResults(), loop.getRegionIterArgs());
  } else if (isa<memref::StoreOp, memref::CopyOp>(op)) {
    addCopy(getRoot(op->getOperand(1)), op->getOperand(0));
  } else if (Value part = findColumn(op)) {
    addCopy(op->getResult(0), part);
  } else if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
    addCopy(op->getNumResults() ? op->getResult(0)
                                : getRoot(softmax.getOutput()),
            softmax.getInput());
  } else if (!op->hasTrait<OpTrait::Elementwise>() &&
             !isa<tensor::EmptyOp, memref::AllocOp, tensor::DimOp,
                  memref::DimOp>(op)) {
    // Any other op is taken to move the data of its operands and regions about.
    for (Value result : op->getResults()) {
      for (Value operand : op->getOperands())
        if (getElementTypeOrSelf(operand) == getElementTypeOrSelf(result) &&
            (!operand.getType().isIndex() || result.getType().isIndex()))
          addCopy(result, operand);
      for (Region &region : op->getRegions())
        if (!region.empty() && region.back().mightHaveTerminator())
          if (Operation *exit = region.back().getTerminator();
              exit->getNumOperands() == op->getNumResults())
            addCopy(result,
                    exit->getOperand(cast<OpResult>(result).getResultNumber()));
    }
  }
}

ArrayRef<Value> Dataflow::getCopied(Value value) const {
  auto found = copied.find(value);
  return found == copied.end() ? ArrayRef<Value>() : found->second;
}

Value Dataflow::getOrigin(Value value) const {
  llvm::SmallPtrSet<Value, 8> seen;
  while (seen.insert(value).second && !getArgument(value)) {
    if (isa_and_present<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp,
                        arith::TruncIOp, arith::IndexCastOp>(
            value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    else if (getCopied(value).size() == 1)
      value = getCopied(value).front();
  }
  return value;
}

std::optional<unsigned> Dataflow::getArgument(Value value) const {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || argument.getOwner() != entry)
    return std::nullopt;
  return argument.getArgNumber();
}

void Dataflow::walkBack(Value value, function_ref<bool(Value)> visit) const {
  llvm::SetVector<Value> found;
  found.insert(value);
  for (size_t next = 0; next < found.size(); ++next) {
    Value current = found[next];
    if (!visit(current))
      continue;
    found.insert_range(getCopied(current));
    if (Operation *op = current.getDefiningOp();
        op && op->hasTrait<OpTrait::Elementwise>())
      found.insert_range(op->getOperands());
  }
}
