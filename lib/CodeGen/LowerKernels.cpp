//===- LowerKernels.cpp - From GPU dialects to LLVM's ---------------------===//

#include "CodeGen/LowerKernels.h"

#include "CodeGen/ChipSupport.h"
#include "CodeGen/ExpandMath.h"
#include "CodeGen/ExpandOps.h"
#include "CodeGen/KernelMemory.h"
#include "CodeGen/NvgpuOps.h"
#include "Support/Passes.h"
#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "Support/SmallFloats.h"
#include "Threads/HandWritten/Origins.h"
#include "Threads/HandWritten/Variables.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace heddle;

static bool takesOnlyDenseMemrefs(gpu::GPUModuleOp module) {
  for (auto function : module.getOps<FunctionOpInterface>()) {
    for (Type type : function.getArgumentTypes()) {
      auto memref = dyn_cast<MemRefType>(type);
      if (memref ? !memref.hasStaticShape() || !memref.getLayout().isIdentity()
                 : isa<BaseMemRefType>(type))
        return false;
    }
  }
  return true;
}

/// The kernels' tensor maps, by the place that each has once memrefs are
/// lowered. The conversion drops `llvm.byval`, and a gpu.func cannot carry
/// `nvvm.grid_constant`, so both are put on afterwards.
static SmallVector<std::pair<StringAttr, unsigned>>
findTensorMaps(gpu::GPUModuleOp module, bool usesBarePointers) {
  SmallVector<std::pair<StringAttr, unsigned>> maps;
  for (auto kernel : module.getOps<gpu::GPUFuncOp>()) {
    unsigned place = 0;
    for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes())) {
      if (kernel.isKernel() && isTensorMap(kernel, index))
        maps.emplace_back(kernel.getNameAttr(), place);
      auto memref = dyn_cast<BaseMemRefType>(type);
      place += !memref || usesBarePointers ? 1
               : memref.hasRank()          ? 3 + 2 * memref.getRank()
                                           : 2;
    }
  }
  return maps;
}

/// AMD's back end makes every LDS access wait for all loads to LDS that it
/// might overlap. A kernel that counts those loads itself is told that none do.
static void trustLoadCounts(LLVM::LLVMFuncOp kernel) {
  if (!holdsOpOf(kernel, {"rocdl.load.to.lds"}) ||
      !holdsOpOf(kernel, {"rocdl.s.waitcnt"}))
    return;
  Builder b(kernel.getContext());
  auto domain = LLVM::AliasScopeDomainAttr::get(
      b.getContext(), b.getStringAttr("heddle"), StringAttr());
  auto getScope = [&](StringRef name) {
    return b.getArrayAttr(LLVM::AliasScopeAttr::get(
        b.getContext(), b.getStringAttr(name), domain, StringAttr()));
  };
  Type lds = LLVM::LLVMPointerType::get(b.getContext(), 3);
  kernel.walk([&](LLVM::AliasAnalysisOpInterface op) {
    if (op->getName().getStringRef() == "rocdl.load.to.lds") {
      op.setAliasScopes(getScope("loads"));
    } else if (llvm::is_contained(op->getOperandTypes(), lds)) {
      op.setAliasScopes(getScope("accesses"));
      op.setNoAliasScopes(getScope("loads"));
    }
  });
}

/// For gfx950, the conversion gives these instructions of gfx942 vectors of
/// bf16. Their intrinsics take i16 on both.
static void retypeSparseInputs(Operation *op) {
  if (!llvm::is_contained(
          {"rocdl.smfmac.f32.16x16x32.bf16", "rocdl.smfmac.f32.32x32x16.bf16"},
          op->getName().getStringRef()))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  for (OpOperand &input : op->getOpOperands().take_front(2))
    input.set(b.createOrFold<LLVM::BitcastOp>(
        cast<VectorType>(input.get().getType()).clone(b.getI16Type()),
        input.get()));
}

/// An access that must miss an AMD buffer has an offset far outside it. The
/// conversion promises that none is, and LLVM could then drop the guard.
static void allowOutOfRange(LLVM::GEPOp op) {
  constexpr unsigned kBufferSpace = 7;
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(op.getType());
  if (pointer && pointer.getAddressSpace() == kBufferSpace)
    op.setNoWrapFlags(LLVM::GEPNoWrapFlags::none);
}

static llvm::Error lowerModule(gpu::GPUModuleOp module, const Chip &chip) {
  bool isNvidia = chip.vendor == Vendor::Nvidia;
  module.getContext()
      ->loadDialect<arith::ArithDialect, linalg::LinalgDialect,
                    LLVM::LLVMDialect, NVVM::NVVMDialect, scf::SCFDialect,
                    ub::UBDialect, vector::VectorDialect>();
  placeKernelMemory(module);
  if (llvm::Error error = expandOps(module, chip))
    return error;
  simplifyMath(module);
  expandSmallFloats(module);
  expandMath(module, chip);
  if (llvm::Error error = lowerNvgpuProducts(module))
    return error;

  // nvgpu's conversion fails on some loops, so they go first.
  std::string pipeline = "convert-scf-to-cf";
  if (holdsOpOf(module, {"arith.ceildiv", "arith.floordiv"}))
    pipeline += ",arith-expand";
  if (llvm::Error error = runPasses(
          module, pipeline + (isNvidia ? ",convert-nvgpu-to-nvvm" : "")))
    return error;
  convertNvgpuBlockArguments(module);
  bool usesBarePointers = takesOnlyDenseMemrefs(module);
  auto maps = findTensorMaps(module, usesBarePointers);
  pipeline = llvm::formatv(
      isNvidia ? "convert-gpu-to-nvvm{{{1}},"
               : "convert-gpu-to-rocdl{{chipset={0} {1}},",
      chip.name, usesBarePointers ? "use-bare-ptr-memref-call-conv" : "");
  if (llvm::Error error =
          runPasses(module, pipeline + "reconcile-unrealized-casts"))
    return error;

  module.walk(trustLoadCounts);
  module.walk(retypeSparseInputs);
  module.walk(allowOutOfRange);
  for (auto [name, place] : maps) {
    auto kernel = module.lookupSymbol<FunctionOpInterface>(name);
    markAsTensorMap(kernel, place);
    kernel.setArgAttr(place, "nvvm.grid_constant",
                      UnitAttr::get(module.getContext()));
  }

  Operation *stuck = nullptr;
  module.getBody()->walk([&](Operation *op) {
    // A cast is only the symptom of another op that is left.
    if ((!stuck || isa<UnrealizedConversionCastOp>(stuck)) &&
        !llvm::is_contained({"llvm", "nvvm", "rocdl"},
                            op->getName().getDialectNamespace()))
      stuck = op;
  });
  if (stuck)
    return refuse(stuck, llvm::formatv("'{0}' cannot be lowered for {1}",
                                       stuck->getName(), chip.name));
  return checkChipHasOps(module, chip);
}

llvm::Error heddle::outlineLaunches(ModuleOp module) {
  if (holdsOpOf(module, {"gpu.terminator"})) {
    IRRewriter rewriter(module.getContext());
    for (auto host : llvm::to_vector(module.getOps<FunctionOpInterface>()))
      sinkSharedMemory(rewriter, host);
    if (llvm::Error error = runPasses(
            module, "gpu-launch-sink-index-computations,gpu-kernel-outlining"))
      return error;
  }
  return lowerTensorMaps(module);
}

/// A conversion keeps all of a module's old ops until it ends, so one of many
/// kernels is split. That needs it to hold nothing else but shared variables.
static void splitLargeModule(gpu::GPUModuleOp whole) {
  constexpr size_t kMaxKernels = 64;
  auto kernels = llvm::to_vector(whole.getOps<gpu::GPUFuncOp>());
  if (kernels.size() <= kMaxKernels ||
      !llvm::all_of(*whole.getBody(), [](Operation &op) {
        auto global = dyn_cast<memref::GlobalOp>(op);
        return global
                   ? getDeclaredMemory(global.getType()) == MemoryKind::Shared
                   : isa<gpu::GPUFuncOp>(op) &&
                         cast<gpu::GPUFuncOp>(op).isKernel();
      }))
    return;
  SymbolTable symbols(whole->getParentOp());
  DenseMap<StringAttr, StringAttr> homes;
  gpu::GPUModuleOp part = whole;
  for (auto [index, kernel] :
       llvm::enumerate(ArrayRef(kernels).drop_front(kMaxKernels))) {
    if (index % kMaxKernels == 0) {
      auto place = std::next(part->getIterator());
      part = whole.cloneWithoutRegions();
      symbols.insert(part, place);
      auto builder =
          OpBuilder::atBlockEnd(&part.getBodyRegion().emplaceBlock());
      for (auto global : whole.getOps<memref::GlobalOp>())
        builder.clone(*global);
    }
    kernel->moveBefore(part.getBody(), part.getBody()->end());
    homes[SymbolTable::getSymbolName(kernel)] = part.getNameAttr();
  }
  whole->getParentOp()->walk([&](gpu::LaunchFuncOp launch) {
    StringAttr home = homes.lookup(launch.getKernelName());
    if (home && launch.getKernelModuleName() == whole.getName())
      launch.setKernelAttr(SymbolRefAttr::get(
          home, FlatSymbolRefAttr::get(launch.getKernelName())));
  });
}

llvm::Error heddle::lowerKernels(ModuleOp module, const Chip &chip) {
  if (llvm::Error error = checkChipHasOps(module, chip))
    return error;
  if (llvm::Error error = outlineLaunches(module))
    return error;
  llvm::for_each(llvm::to_vector(module.getOps<gpu::GPUModuleOp>()),
                 splitLargeModule);
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    if (llvm::Error error = lowerModule(kernels, chip))
      return error;
  return llvm::Error::success();
}
