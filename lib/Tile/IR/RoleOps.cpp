//===- RoleOps.cpp - What a block does at the same time -------------------===//

#include "Tile/IR/TileOps.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::tile;

std::vector<RoleOp> KernelOp::getRoles() {
  auto roles =
      getBody()->empty() ? nullptr : dyn_cast<RolesOp>(getBody()->back());
  if (!roles)
    return {};
  return {roles.getOps<RoleOp>().begin(), roles.getOps<RoleOp>().end()};
}

SmallVector<RoleOp> tile::getConsumers(KernelOp kernel) {
  return llvm::filter_to_vector(
      kernel.getRoles(), [](RoleOp role) { return !role.getProducer(); });
}

bool KernelOp::isPersistent() {
  return getResident() || !getOps<GridLoopOp>().empty() ||
         llvm::any_of(getRoles(), [](RoleOp role) {
           return !role.getOps<GridLoopOp>().empty();
         });
}

bool KernelOp::isExpanded() {
  return !getRoles().empty() || !getOps<GridLoopOp>().empty();
}

int64_t RoleOp::getNumber() {
  return std::distance((*this)->getBlock()->begin(), (*this)->getIterator());
}

LogicalResult RolesOp::verifyRegions() {
  // Each consumer needs two of a block's 16 barriers.
  constexpr size_t kMaxConsumers = 7;
  KernelOp kernel = getParentOp();
  std::vector<RoleOp> roles = kernel.getRoles();
  if ((*this)->getNextNode() ||
      roles.size() != getBody()->getOperations().size())
    return emitOpError("must end its kernel, and hold only roles");
  if (roles.size() < 2 || roles.size() > kMaxConsumers + 1 ||
      !roles.back().getProducer() || !roles.back().getWarps() ||
      roles.back().getWarps() > Chip::kWarpsPerWarpgroup ||
      llvm::any_of(llvm::drop_end(roles), [&](RoleOp role) {
        return role.getProducer() || role.getWarps() != kernel.getWarps();
      }))
    return emitOpError("needs 1 to 7 consumers with their kernel's warps, and "
                       "then a producer with 1 to 4");
  auto hasTiles = [](Operation *op) {
    return llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>) ||
           llvm::any_of(op->getOperandTypes(), llvm::IsaPred<VectorType>);
  };
  if (roles.back()
          .walk(
              [&](Operation *op) { return WalkResult(failure(hasTiles(op))); })
          .wasInterrupted())
    return roles.back().emitOpError("is a producer, and so can have no tiles");
  return success();
}

static LogicalResult verifyTurn(Operation *op) {
  auto role = op->getParentOfType<RoleOp>();
  if (!role || role.getProducer() ||
      getConsumers(op->getParentOfType<KernelOp>()).size() < 2)
    return op->emitOpError("needs to be in one of several consumers");
  return success();
}

LogicalResult TakeTurnOp::verify() { return verifyTurn(*this); }
LogicalResult PassTurnOp::verify() { return verifyTurn(*this); }

LogicalResult GridLoopOp::verify() {
  if (!isa<KernelOp, RoleOp>((*this)->getParentOp()) ||
      getBody()->getNumArguments() != 1 ||
      !getBody()->getArgument(0).getType().isIndex())
    return emitOpError(
        "needs one index argument, and a kernel or a role around it");
  return success();
}
