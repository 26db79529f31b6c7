//===- CpAsync.cpp - Copies by cp.async -----------------------------------===//

#include "Nvidia/Steps/Steps.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Tile/Steps/AsyncCopies.h"

using namespace mlir;
using namespace heddle;

/// Why cp.async cannot do `copy`; empty if it can.
static std::string findCpAsyncObstacle(tile::CopyOp copy) {
  constexpr int64_t kLeastBytes = 4;
  int64_t bytes = static_cast<int64_t>(copy.getWidth()) *
                  getByteWidth(copy.getTileType().getElementType());
  if (bytes >= kLeastBytes)
    return "";
  return llvm::formatv("its rows are known to be aligned to only {0} byte{1}, "
                       "and cp.async needs {2}",
                       bytes, bytes == 1 ? "" : "s", kLeastBytes);
}

llvm::Error heddle::checkHasAsyncCopy(Operation *copy) {
  llvm::Expected<const Chip &> chip = getTarget(copy);
  if (!chip)
    return chip.takeError();
  if (chip->hasAsyncCopy())
    return llvm::Error::success();
  return refuse(copy, chip->name + " has no cp.async",
                {chip->vendor == Vendor::Nvidia ? "sm_80 and later have it"
                 : chip->getLdsLoadBytes()
                     ? "rewrite_copy_as_lds_load does the same there"
                     : "rewrite_copy_as_lds_load does the same on CDNA; "
                       "here, use rewrite_copy_as_buffer_load",
                 "without this step, copies go through registers"});
}

PlannedRewrite heddle::planAsyncGroups(ArrayRef<tile::CopyOp> candidates,
                                       bool bypassL1) {
  for (tile::CopyOp copy : candidates)
    if (llvm::Error error = checkHasAsyncCopy(copy))
      return error;
  return [=, copies = llvm::to_vector(candidates)](RewriterBase &rewriter) {
    for (tile::CopyOp copy : makeAsync(rewriter, copies, findCpAsyncObstacle))
      copy.setBypassL1(bypassL1);
    return SmallVector<Operation *>();
  };
}
