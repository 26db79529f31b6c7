//===- Trial.cpp - Trying a change on a copy first ------------------------===//

#include "Linalg/Trial.h"

#include "Support/ModuleTarget.h"

using namespace mlir;
using namespace heddle;

Trial::Trial(Operation *inside)
    : rewriter(inside->getContext()),
      module(ModuleOp::create(inside->getLoc())) {
  // What is tried before a chip is chosen holds for any.
  llvm::Expected<const Chip &> chip = getTarget(inside);
  setTarget(*module, chip ? *chip : llvm::cantFail(lookupChip("sm_80")));
  llvm::consumeError(chip.takeError());
  module->push_back(
      inside->getParentWithTrait<OpTrait::IsIsolatedFromAbove>()->clone(
          mapping));
}
