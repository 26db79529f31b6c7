//===- Guards.cpp - Checks that a reference gets what it needs ------------===//

#include "Simulator/Verify/Guards.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"

using namespace mlir;

static bool isDynamic(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && !shaped.hasStaticShape();
}

/// Whether `op` assumes something that its verifier could not check.
static bool needsGuard(Operation *op) {
  if (isa<tensor::ExtractOp, tensor::InsertOp, memref::LoadOp, memref::StoreOp,
          tensor::CastOp>(op))
    return true;
  if (isa<tensor::ExtractSliceOp, memref::SubViewOp>(op))
    return op->getNumOperands() > 1 || isDynamic(op->getOperand(0).getType());
  return isa<linalg::LinalgOp>(op) && op->getNumOperands() > 1 &&
         !isa<linalg::FillOp>(op) &&
         llvm::any_of(op->getOperandTypes(), isDynamic);
}

static std::string explain(Operation *op, StringRef problem) {
  return llvm::formatv("{0} at {1}: {2}", op->getName(),
                       heddle::describe(op->getLoc()), problem);
}

static void guardExpansion(tensor::ExpandShapeOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> sizes =
      getValueOrCreateConstantIndexOp(b, op.getLoc(), op.getMixedOutputShape());
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices())) {
    Value product = sizes[group.front()];
    for (int64_t part : llvm::drop_begin(group))
      product = b.createOrFold<arith::MulIOp>(product, sizes[part]);
    cf::AssertOp::create(
        b,
        b.createOrFold<arith::CmpIOp>(
            arith::CmpIPredicate::eq, product,
            b.createOrFold<tensor::DimOp>(op.getSrc(), dim)),
        explain(op, "the new sizes do not multiply to the old"));
  }
}

void heddle::sim::addGuards(ModuleOp module) {
  module.getContext()->loadDialect<cf::ControlFlowDialect>();
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<gpu::LaunchOp, gpu::GPUModuleOp>(op) ? WalkResult::skip()
                                                    : WalkResult::advance();
  });
  for (Operation *op : ops) {
    if (auto expansion = dyn_cast<tensor::ExpandShapeOp>(op);
        expansion && isDynamic(expansion.getSrcType()))
      guardExpansion(expansion);
    if (auto checked = dyn_cast<RuntimeVerifiableOpInterface>(op);
        checked && needsGuard(op)) {
      OpBuilder b(op);
      checked.generateRuntimeVerification(b, op->getLoc(), explain);
    }
  }
}
