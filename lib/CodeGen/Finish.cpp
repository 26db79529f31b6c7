//===- Finish.cpp - Lowering whatever a schedule has left -----------------===//

#include "CodeGen/Finish.h"

#include "CodeGen/LowerKernels.h"
#include "CodeGen/MergeKernels.h"
#include "Linalg/Views.h"
#include "Threads/Steps.h"
#include "Tile/Steps/LoadMetadata.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;

Error heddle::distributeKernels(ModuleOp module) {
  SmallVector<tile::KernelOp> kernels;
  module.walk([&](tile::KernelOp kernel) { kernels.push_back(kernel); });
  // Loading our extension's dialect loads those that distribution produces.
  if (!kernels.empty())
    module.getContext()->loadDialect<transform::TransformDialect>();
  IRRewriter rewriter(module.getContext());
  materializeViews(rewriter, module);
  expandSoftmaxSteps(rewriter, module);
  expandDecompression(rewriter, module);
  for (tile::KernelOp kernel : kernels) {
    PlannedRewrite distribute = planDistribute(kernel);
    if (!distribute)
      return distribute.takeError();
    (*distribute)(rewriter);
  }
  module.walk([&](tile::UnfoldOp view) {
    if (view->use_empty())
      view.erase();
  });
  return Error::success();
}

Error heddle::settleKernels(ModuleOp module, const Chip &chip) {
  if (Error error = distributeKernels(module))
    return error;
  if (Error error = outlineLaunches(module, chip))
    return error;
  mergeEqualKernels(module);
  return Error::success();
}

Error heddle::finishLowering(ModuleOp module, const Chip &chip) {
  if (Error error = distributeKernels(module))
    return error;
  return lowerKernels(module, chip);
}
