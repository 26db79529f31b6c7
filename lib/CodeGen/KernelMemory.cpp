//===- KernelMemory.cpp - Gives a kernel's memory a place -----------------===//

#include "CodeGen/KernelMemory.h"
#include "Analysis/Divisibility.h"
#include "Support/ModuleTarget.h"
#include "Support/Passes.h"
#include "Threads/HandWritten/Rings.h"
#include "Threads/HandWritten/Variables.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace heddle;

/// Left as it is, this would become a call of malloc.
static void moveToStack(RewriterBase &rewriter, memref::AllocOp op) {
  constexpr int64_t kMaxBytes = 16384;
  MemRefType type = op.getType();
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      type.getMemorySpace() || getBytes(type) > kMaxBytes ||
      llvm::any_of(op->getUsers(), [](Operation *user) {
        return user->hasTrait<OpTrait::IsTerminator>();
      }))
    return;
  rewriter.setInsertionPointToStart(
      &getKernelOrFunction(op)->getRegion(0).front());
  replaceVariable(rewriter, op,
                  memref::AllocaOp::create(rewriter, op.getLoc(), type,
                                           op.getAlignmentAttr()));
}

/// gpu.dynamic_shared_memory lowers to a static variable. An external global of
/// no size is what becomes `.extern .shared`.
static void replaceDynamic(RewriterBase &rewriter,
                           gpu::DynamicSharedMemoryOp op) {
  auto type = cast<MemRefType>(op.getType());
  Value bytes = createSharedVariable(
      rewriter, getKernelOrFunction(op),
      cast<MemRefType>(type.clone(ArrayRef<int64_t>{0})), 1);
  rewriter.setInsertionPoint(op);
  rewriter.replaceOpWithNewOp<memref::CastOp>(op, type, bytes);
}

void heddle::placeKernelMemory(gpu::GPUModuleOp module) {
  IRRewriter rewriter(module.getContext());
  declareSharedAllocations(rewriter, module);
  module.walk([&](memref::AllocOp op) { moveToStack(rewriter, op); });
  module.walk(
      [&](gpu::DynamicSharedMemoryOp op) { replaceDynamic(rewriter, op); });
  for (auto kernel : llvm::to_vector(module.getOps<gpu::GPUFuncOp>()))
    while (kernel.getNumWorkgroupAttributions() &&
           isShared(kernel.getWorkgroupAttributions().front().getType()))
      alignBuffers(rewriter, kernel.getWorkgroupAttributions().front(), 1);

  // What WMMA needs; and TMA's boxes, and a whole swizzle.
  constexpr int64_t kOfWarps = 32, kOfBoxes = 128, kOfSwizzles = 1024;
  bool usesTma = holdsOpOf(module, {"nvgpu.tma", "nvgpu.warpgroup",
                                    "nvvm.cp.async.bulk", "nvvm.wgmma"});
  for (auto global : module.getOps<memref::GlobalOp>()) {
    if (!isShared(global.getType()))
      continue;
    int64_t bytes = getBytes(global.getType());
    int64_t least = bytes == 0                 ? kOfSwizzles
                    : !usesTma                 ? kOfWarps
                    : bytes % kOfSwizzles == 0 ? kOfSwizzles
                                               : kOfBoxes;
    if (global.getAlignment().value_or(1) <= 1)
      global.setAlignment(least);
    if (global.getType().getNumElements() == 0) {
      global.removeInitialValueAttr();
      global.setPublic();
    }
  }
}

void heddle::stateAlignments(gpu::GPUModuleOp module) {
  constexpr int64_t kWidest = 16;
  module.walk([](Operation *op) {
    if (!isa<vector::LoadOp, vector::StoreOp>(op) || op->getAttr("alignment"))
      return;
    bool stores = isa<vector::StoreOp>(op);
    Value memref = op->getOperand(stores);
    Type element = getElementTypeOrSelf(memref);
    if (!element.isIntOrIndexOrFloat())
      return;
    int64_t alignment = std::min(
        {kWidest, getBufferAlignment(memref),
         getOffsetAlignment(memref, op->getOperands().drop_front(1 + stores))});
    if (alignment > getByteWidth(element))
      op->setAttr("alignment",
                  Builder(op->getContext()).getI64IntegerAttr(alignment));
  });
}
