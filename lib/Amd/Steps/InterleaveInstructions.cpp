//===- InterleaveInstructions.cpp - Asking for an interleaved loop --------===//

#include "Amd/Steps/Steps.h"
#include "Support/Refusal.h"

using namespace mlir;
using namespace heddle;

PlannedRewrite heddle::planInterleave(tile::KernelOp kernel) {
  bool hasAmdProduct = false;
  kernel.walk(
      [&](tile::MmaOp op) { hasAmdProduct |= op.getTableRow().isAmd(); });
  if (!hasAmdProduct)
    return refuse(
        kernel, kernel.getLabel() + " has no MFMA or WMMA to interleave with",
        {"apply rewrite_matmul_as_mfma or rewrite_matmul_as_wmma first"});
  return [=](RewriterBase &) mutable {
    kernel.setInterleaved(true);
    return SmallVector<Operation *>();
  };
}
