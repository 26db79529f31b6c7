//===- MakePersistent.cpp - Blocks that each take several tiles -----------===//

#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "Tile/Steps/Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

PlannedRewrite heddle::planPersistent(tile::KernelOp kernel, int64_t blocks) {
  if (blocks < 0 || blocks > Chip::kMaxBlocks)
    return refuse(kernel, formatv("a grid cannot have {0} blocks", blocks),
                  {"0 gives one to each multiprocessor"});
  if (!kernel->getParentOfType<ModuleOp>())
    return refuse(kernel, "this kernel is in no module");
  return [=](RewriterBase &) mutable {
    ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
    kernel.getResidentMutable().assign(
        blocks ? arith::ConstantIndexOp::create(b, blocks)
               : createMultiprocessorsCall(b));
    return SmallVector<Operation *>();
  };
}
