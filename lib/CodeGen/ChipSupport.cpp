//===- ChipSupport.cpp - Ops that a chip lacks ----------------------------===//

#include "CodeGen/ChipSupport.h"

#include "CodeGen/Backend.h"
#include "Support/Refusal.h"

using namespace mlir;
using namespace heddle;

bool heddle::isAnyOf(Operation *op, ArrayRef<StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) {
    return op->getName().getStringRef().starts_with(prefix);
  });
}

llvm::Error heddle::refuseForChip(Operation *op, const Chip &chip,
                                  StringRef better) {
  return refuse(
      op,
      llvm::formatv("{0} lacks '{1}' in this form", chip.name, op->getName()),
      {(better + " has it").str()});
}

llvm::Error heddle::checkChipHasOps(Operation *kernels, const Chip &chip) {
  const Backend &own = Backend::of(chip);
  SmallVector<Operation *> ops;
  kernels->walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    for (const auto &other : llvm::make_second_range(Backend::getAll()))
      if (other.get() != &own && other->ownsOp(op))
        return refuse(op,
                      "this kernel uses another vendor's instructions, which " +
                          chip.name + " lacks");
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<ScalableVectorType>))
      return refuse(op, "a GPU has no scalable vectors");
    if (llvm::Error error = own.checkOp(op, chip))
      return error;
  }
  return llvm::Error::success();
}
