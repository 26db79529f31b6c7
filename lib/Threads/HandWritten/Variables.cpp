//===- Variables.cpp - A hand-written kernel's shared memory --------------===//

#include "Threads/HandWritten/Variables.h"
#include "Analysis/Origins.h"
#include "Support/Rewrite.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace heddle;

Value heddle::createSharedVariable(RewriterBase &rewriter, Operation *kernel,
                                   MemRefType type, int64_t alignment) {
  OpBuilder detached(kernel->getContext());
  auto global = memref::GlobalOp::create(
      detached, kernel->getLoc(), "shared", detached.getStringAttr("private"),
      type, detached.getUnitAttr(), /*constant=*/false,
      detached.getI64IntegerAttr(alignment));
  Operation *scope = SymbolTable::getNearestSymbolTable(kernel);
  SymbolTable(scope).insert(global, scope->getRegion(0).front().begin());
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPointToStart(&kernel->getRegion(0).front());
  return memref::GetGlobalOp::create(rewriter, kernel->getLoc(), type,
                                     global.getName());
}

static void eraseAttribution(BlockArgument root) {
  Operation *kernel = root.getOwner()->getParentOp();
  Builder b(kernel->getContext());
  if (auto function = dyn_cast<gpu::GPUFuncOp>(kernel)) {
    size_t index = root.getArgNumber() - function.getNumArguments();
    if (ArrayAttr all = function.getWorkgroupAttribAttrsAttr();
        all && index < all.size()) {
      SmallVector<Attribute> rest(all.getValue());
      rest.erase(rest.begin() + index);
      function.setWorkgroupAttribAttrsAttr(b.getArrayAttr(rest));
    }
  }
  StringRef name = gpu::LaunchOp::getNumWorkgroupAttributionsAttrName();
  kernel->setAttr(name,
                  b.getI64IntegerAttr(
                      kernel->getAttrOfType<IntegerAttr>(name).getInt() - 1));
  root.getOwner()->eraseArgument(root.getArgNumber());
}

void heddle::replaceVariable(RewriterBase &rewriter, Value root,
                             Value replacement) {
  for (Operation *user : llvm::to_vector(root.getUsers()))
    if (isa<memref::DeallocOp>(user))
      rewriter.eraseOp(user);
  rewriter.replaceAllUsesWith(root, replacement);
  if (auto argument = dyn_cast<BlockArgument>(root)) {
    eraseAttribution(argument);
    return;
  }
  Operation *global = nullptr;
  if (auto get = root.getDefiningOp<memref::GetGlobalOp>())
    global = SymbolTable::lookupNearestSymbolFrom(get, get.getNameAttr());
  rewriter.eraseOp(root.getDefiningOp());
  if (global && cast<memref::GlobalOp>(global).isPrivate() &&
      SymbolTable::symbolKnownUseEmpty(global, global->getParentOp()))
    rewriter.eraseOp(global);
}

void heddle::declareSharedAllocations(RewriterBase &rewriter,
                                      Operation *scope) {
  SmallVector<Operation *> found;
  scope->walk([&](Operation *op) {
    if (isa<memref::AllocOp, memref::AllocaOp>(op) && getKernelOrFunction(op))
      found.push_back(op);
  });
  for (Operation *op : found) {
    auto type = cast<MemRefType>(op->getResult(0).getType());
    auto stated = op->getAttrOfType<IntegerAttr>("alignment");
    if (isShared(type) && type.hasStaticShape() &&
        type.getLayout().isIdentity())
      replaceVariable(rewriter, op->getResult(0),
                      createSharedVariable(rewriter, getKernelOrFunction(op),
                                           type, stated ? stated.getInt() : 1));
  }
}

void heddle::sinkSharedMemory(RewriterBase &rewriter, Operation *host) {
  SmallVector<gpu::LaunchOp> launches;
  host->walk([&](gpu::LaunchOp launch) { launches.push_back(launch); });
  if (launches.empty())
    return;
  declareSharedAllocations(rewriter, host);
  for (gpu::LaunchOp launch : launches)
    (void)sinkOperationsIntoLaunchOp(launch, [](Operation *op) {
      return isPure(op) && llvm::any_of(op->getResultTypes(), isShared);
    });
  eraseDeadOps(rewriter, host);
}

void heddle::alignBuffers(RewriterBase &rewriter, Value memref,
                          int64_t alignment) {
  for (Value root : getRoots(memref)) {
    Operation *op = root.getDefiningOp();
    if (isAttribution(root) &&
        getDeclaredMemory(root.getType()) == MemoryKind::Shared) {
      // A gpu.func's could carry llvm.align; one way serves both.
      replaceVariable(
          rewriter, root,
          createSharedVariable(rewriter, root.getParentBlock()->getParentOp(),
                               cast<MemRefType>(root.getType()), alignment));
      continue;
    }
    if (auto get = dyn_cast_if_present<memref::GetGlobalOp>(op))
      op = SymbolTable::lookupNearestSymbolFrom(get, get.getNameAttr());
    if (!isa_and_present<memref::GlobalOp, memref::AllocOp, memref::AllocaOp>(
            op))
      continue;
    auto stated = op->getAttrOfType<IntegerAttr>("alignment");
    if (!stated || stated.getInt() < alignment)
      op->setAttr("alignment", rewriter.getI64IntegerAttr(alignment));
  }
}
