//===- NewKernel.cpp - Putting a tile kernel in place of linalg -----------===//

#include "Linalg/NewKernel.h"

#include "Analysis/Aliasing.h"
#include "Linalg/Views.h"
#include "Support/Refusal.h"
#include "Support/Rewrite.h"
#include "Tile/Analysis/AccessWidth.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;

llvm::Error heddle::checkTileShape(Operation *op, Coord shape) {
  if (std::min(shape.row, shape.col) >= 1 &&
      std::max(shape.row, shape.col) <= tile::kMaxTileSide &&
      shape.product() <= tile::kMaxTileElements)
    return llvm::Error::success();
  return refuse(op,
                llvm::formatv("a tile cannot be {0}x{1}; it has sides of 1 to "
                              "{2}, and at most {3} elements",
                              shape.row, shape.col, tile::kMaxTileSide,
                              tile::kMaxTileElements),
                {"256x256 or less would work"});
}

OwningOpRef<tile::KernelOp> heddle::createKernel(Operation *op, int64_t warps) {
  OpBuilder detached(op->getContext());
  return tile::KernelOp::create(
      detached, op->getLoc(), ValueRange(), Value(), warps,
      (op->getParentOfType<FunctionOpInterface>().getName() + "_kernel").str(),
      /*clustered=*/false, IntegerAttr(), /*interleaved=*/false);
}

void heddle::placeKernel(RewriterBase &rewriter, tile::KernelOp kernel,
                         ArrayRef<Operation *> replaced) {
  rewriter.insert(kernel);
  llvm::SetVector<Operation *> inputs;
  for (Operation *old : replaced) {
    old->walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (Operation *alloc = getAllocation(operand);
            alloc && !old->isAncestor(alloc))
          inputs.insert(alloc);
    });
    rewriter.eraseOp(old);
  }
  resolveViewSizes(rewriter, kernel->getParentOp());
  eraseDeadOps(rewriter, kernel);
  for (Operation *alloc : inputs)
    eraseIfUnused(rewriter, alloc->getResult(0));

  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernel);
  kernel.walk([](tile::GlobalAccess access) {
    AccessWidth proven = proveAccessWidth(access);
    access.setMinorDim(proven.minorDim);
    access.setWidth(proven.width);
  });
  kernel.walk(
      [](tile::GatherOp gather) { gather.setWidth(proveGatherWidth(gather)); });
}
