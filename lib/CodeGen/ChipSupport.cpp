//===- ChipSupport.cpp - Whether a chip has a kernel's instructions -------===//

#include "CodeGen/ChipSupport.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

static bool isAnyOf(Operation *op, ArrayRef<StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) {
    return op->getName().getStringRef().starts_with(prefix);
  });
}

static bool needsAmpere(Operation *op) {
  using enum NVVM::MMATypes;
  if (auto mma = dyn_cast<NVVM::MmaOp>(op))
    return mma.getMultiplicandAPtxType() == f16
               ? mma.getShape().getK() > 8
               : mma.getShape().getM() > 8 ||
                     mma.getMultiplicandAPtxType() == f64;
  if (auto load = dyn_cast<NVVM::WMMALoadOp>(op))
    return llvm::is_contained({bf16, tf32, f64}, load.getEltype());
  return isAnyOf(op, {"nvgpu.device_async", "nvgpu.mbarrier", "nvgpu.mma.sp",
                      "nvvm.cp.async", "nvvm.mbarrier", "nvvm.mma.sp",
                      "nvvm.redux"});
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
  if (!chip.hasAsyncCopy() && needsAmpere(op))
    return "sm_80";
  if (chip.generation != AmdGeneration::Cdna4 &&
      (isAnyOf(op, {"amdgpu.scaled_mfma", "rocdl.mfma.scale"}) ||
       (chip.generation != AmdGeneration::Cdna3 &&
        isAnyOf(op, {"amdgpu.sparse_mfma", "rocdl.smfmac"}))))
    return "gfx950";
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

/// Upstream says only that it "failed to legalize" these.
static llvm::Error checkFragment(Operation *op, const Chip &chip) {
  auto type = op->getNumResults()
                  ? dyn_cast<gpu::MMAMatrixType>(op->getResult(0).getType())
                  : nullptr;
  if (!type)
    return llvm::Error::success();
  if (chip.vendor != Vendor::Nvidia)
    return refuse(
        op, "gpu.subgroup_mma ops cannot be lowered for " + chip.name,
        {"write a linalg.matmul, and use rewrite_matmul_as_mfma or _wmma"});
  Type element = type.getElementType();
  bool isInput = type.getOperand() != "COp";
  std::string advice = "f16 inputs work, and can be summed in f32";
  if (!chip.hasAsyncCopy() && (element.isF64() || (isInput && element.isF32())))
    return refuse(op,
                  formatv("WMMA on {0} has no {1} inputs", chip.name, element),
                  {advice});
  using Shapes = SmallVector<std::array<int64_t, 3>>;
  Shapes shapes = element.isF64()              ? Shapes{{8, 8, 4}}
                  : isInput && element.isF32() ? Shapes{{16, 16, 8}}
                  // The other shapes have a fragment of one register, which
                  // MLIR 22 crashes on.
                  : isInput && element.isInteger()
                      ? Shapes{{16, 16, 16}}
                      : Shapes{{16, 16, 16}, {32, 8, 16}, {8, 32, 16}};
  SmallVector<std::string> known;
  for (auto [m, n, k] : shapes) {
    int64_t rows = type.getOperand() == "BOp" ? k : m,
            columns = type.getOperand() == "AOp" ? k : n;
    if (type.getShape().equals({rows, columns}))
      return llvm::Error::success();
    known.push_back(formatv("{0}x{1}", rows, columns));
  }
  std::string message = formatv("there is no WMMA for {0}; that operand is {1}",
                                type, llvm::join(known, " or "));
  if (isInput && element.isF32())
    return refuse(op, message,
                  {"it has no f32 inputs, and cuts them to tf32", advice});
  return refuse(op, message);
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
    if (llvm::Error error = checkFragment(op, chip))
      return error;
    if (llvm::Error error = checkFp8Format(op, chip))
      return error;
  }
  return llvm::Error::success();
}
