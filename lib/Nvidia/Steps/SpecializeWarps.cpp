//===- SpecializeWarps.cpp - A warp that only issues copies ---------------===//

#include "Nvidia/Steps/Steps.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Tile/Analysis/WarpRoles.h"

using namespace mlir;
using namespace heddle;

PlannedRewrite heddle::planSpecializeWarps(tile::KernelOp kernel,
                                           int64_t producerRegisters) {
  if (llvm::Error error = checkUsesTma(kernel, "for a producer to issue"))
    return error;
  llvm::Expected<const Chip &> chip = getTarget(kernel);
  if (!chip)
    return chip.takeError();
  if (llvm::Error error =
          planWarpRoles(kernel, *chip, producerRegisters).takeError())
    return error;
  return [=](RewriterBase &) mutable {
    kernel.setProducerRegisters(producerRegisters);
    return SmallVector<Operation *>();
  };
}
