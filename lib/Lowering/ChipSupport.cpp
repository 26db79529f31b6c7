//===- ChipSupport.cpp - Whether a chip has a kernel's instructions -------===//

#include "Lowering/ChipSupport.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

static bool isAnyOf(Operation *op, ArrayRef<StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) {
    return op->getName().getStringRef().starts_with(prefix);
  });
}

/// A chip that has `op`, if `chip` does not; otherwise empty.
static StringRef findBetterChip(Operation *op, const Chip &chip) {
  if ((!chip.hasWarpgroups() &&
       isAnyOf(op, {"nvvm.wgmma", "nvvm.setmaxregister", "nvgpu.warpgroup"})) ||
      (!chip.hasTensorCopy() &&
       isAnyOf(op,
               {"nvvm.cp.async.bulk", "nvgpu.tma", "nvvm.stmatrix",
                "nvvm.elect", "nvvm.cluster", "nvvm.mapa", "nvvm.fence.proxy",
                "nvvm.fence.mbarrier", "nvvm.mbarrier.try_wait",
                "nvvm.mbarrier.expect_tx", "nvvm.mbarrier.arrive.expect_tx"})))
    return "sm_90a";
  if (auto gather = dyn_cast<amdgpu::GatherToLDSOp>(op)) {
    Type type = gather.getTransferType();
    if (DataLayout().getTypeSize(type) >
        static_cast<uint64_t>(chip.getLdsLoadBytes()))
      return "gfx950";
  }
  if ((!chip.isCdna() &&
       isAnyOf(op, {"amdgpu.mfma", "rocdl.mfma", "rocdl.load.to.lds",
                    "rocdl.global.load.lds"})) ||
      (!chip.canTransposeReads(2) &&
       isAnyOf(op, {"amdgpu.transpose_load", "rocdl.ds.read.tr"})))
    return "gfx950";
  return chip.isCdna() && isAnyOf(op, {"amdgpu.wmma", "rocdl.wmma"}) ? "gfx1201"
                                                                     : "";
}

static llvm::Error checkFp8Format(Operation *op, const Chip &chip) {
  if (!isAnyOf(op, {"amdgpu.mfma", "amdgpu.wmma", "amdgpu.packed",
                    "amdgpu.ext_packed"}))
    return llvm::Error::success();
  bool hasFnuz = chip.generation == AmdGeneration::Cdna3;
  bool hasOcp = chip.generation == AmdGeneration::Cdna4 ||
                chip.generation == AmdGeneration::Rdna4;
  for (Type type :
       llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes())) {
    Type element = getElementTypeOrSelf(type);
    if ((isa<Float8E4M3FNUZType, Float8E5M2FNUZType>(element) && !hasFnuz) ||
        (isa<Float8E4M3FNType, Float8E5M2Type>(element) && !hasOcp))
      return refuse(
          op,
          formatv("{0} has no instructions for {1}; its fp8 formats are {2}",
                  chip.name, element,
                  hasFnuz  ? "f8E4M3FNUZ and f8E5M2FNUZ"
                  : hasOcp ? "f8E4M3FN and f8E5M2"
                           : "none"));
  }
  return llvm::Error::success();
}

llvm::Error heddle::checkChipHasOps(Operation *kernels, const Chip &chip) {
  SmallVector<Operation *> ops;
  kernels->walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    if (chip.vendor == Vendor::Nvidia ? isAnyOf(op, {"amdgpu.", "rocdl."})
                                      : isAnyOf(op, {"nvgpu.", "nvvm."}))
      return refuse(op,
                    "this kernel uses another vendor's instructions, which " +
                        chip.name + " lacks");
    if (StringRef better = findBetterChip(op, chip); !better.empty())
      return refuse(
          op, formatv("{0} lacks '{1}' in this form", chip.name, op->getName()),
          {(better + " has it").str()});
    if (llvm::Error error = checkFp8Format(op, chip))
      return error;
  }
  return llvm::Error::success();
}
