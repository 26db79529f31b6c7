//===- LowerKernels.cpp - From GPU dialects to LLVM's ---------------------===//

#include "Lowering/LowerKernels.h"

#include "Support/Passes.h"
#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "Support/SmallFloats.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace heddle;

/// Expands the functions that epilogues commonly use into arithmetic, so that
/// they need no vendor's maths library.
static void approximateMath(gpu::GPUModuleOp module) {
  auto isCommon = [](StringRef name) {
    return llvm::is_contained({"math.exp", "math.expm1", "math.tanh",
                               "math.erf", "math.log", "math.log1p",
                               "math.log2"},
                              name);
  };
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isCommon(op->getName().getStringRef()))
      ops.push_back(op);
  });
  if (ops.empty())
    return;
  RewritePatternSet patterns(module.getContext());
  populateMathF32ExpansionPatterns(patterns, isCommon);
  populateMathPolynomialApproximationPatterns(patterns, isCommon);
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

/// Upstream sends these to the vendor's library, though each is an instruction.
static void useNativeMath(gpu::GPUModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](Operation *op) {
    StringRef intrinsic =
        llvm::StringSwitch<StringRef>(op->getName().getStringRef())
            .Case("math.fma", "llvm.fma")
            .Case("math.absf", "llvm.fabs")
            .Case("math.sqrt", "llvm.sqrt")
            .Case("math.floor", "llvm.floor")
            .Case("math.trunc", "llvm.trunc")
            .Case("math.ceil", "llvm.ceil")
            .Case("math.roundeven", "llvm.roundeven")
            .Case("math.copysign", "llvm.copysign")
            .Case("arith.maxnumf", "llvm.maxnum")
            .Case("arith.minnumf", "llvm.minnum")
            .Default("");
    if (intrinsic.empty() ||
        !LLVM::isCompatibleFloatingPointType(op->getResult(0).getType()))
      return;
    rewriter.setInsertionPoint(op);
    // The conversions reject the dialect's own ops for these, but not a call.
    rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
        op, op->getResult(0).getType(), rewriter.getStringAttr(intrinsic),
        op->getOperands());
  });
}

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

static bool holdsOpOf(Operation *scope, ArrayRef<StringRef> prefixes) {
  return scope
      ->walk([&](Operation *op) {
        return WalkResult(failure(llvm::any_of(prefixes, [&](StringRef prefix) {
          return op->getName().getStringRef().starts_with(prefix);
        })));
      })
      .wasInterrupted();
}

/// LLVM ends the process on an instruction that its target lacks.
static llvm::Error checkChipHasOps(gpu::GPUModuleOp module, const Chip &chip) {
  Operation *lacking = nullptr;
  module.walk([&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    auto isAnyOf = [&](ArrayRef<StringRef> prefixes) {
      return llvm::any_of(
          prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
    };
    if ((!chip.hasWarpgroups() &&
         isAnyOf({"nvvm.wgmma", "nvvm.setmaxregister", "nvgpu.warpgroup"})) ||
        (!chip.hasTensorCopy() &&
         isAnyOf({"nvvm.cp.async.bulk", "nvgpu.tma", "nvvm.stmatrix",
                  "nvvm.elect", "nvvm.cluster", "nvvm.mapa", "nvvm.fence.proxy",
                  "nvvm.fence.mbarrier", "nvvm.mbarrier.try_wait",
                  "nvvm.mbarrier.expect_tx",
                  "nvvm.mbarrier.arrive.expect_tx"})))
      lacking = op;
  });
  if (lacking)
    return refuse(
        lacking,
        llvm::formatv("{0} lacks '{1}'", chip.name, lacking->getName()),
        {"sm_90a has it"});
  return llvm::Error::success();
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

static llvm::Error lowerModule(gpu::GPUModuleOp module, const Chip &chip) {
  bool isNvidia = chip.vendor == Vendor::Nvidia;
  if (isNvidia ? holdsOpOf(module, {"amdgpu.", "rocdl."})
               : holdsOpOf(module, {"nvgpu.", "nvvm."}))
    return refuse(module, "this kernel uses another vendor's instructions, "
                          "which " +
                              chip.name + " lacks");
  if (llvm::Error error = checkChipHasOps(module, chip))
    return error;
  module.getContext()->loadDialect<LLVM::LLVMDialect, vector::VectorDialect>();
  expandSmallFloats(module);
  approximateMath(module);
  useNativeMath(module);

  // Our own kernels need none of these passes, and each costs compile time.
  std::string pipeline;
  if (holdsOpOf(module,
                {"linalg.", "vector.transfer", "memref.subview",
                 "memref.expand_shape", "memref.collapse_shape", "affine."}))
    pipeline += "convert-linalg-to-loops,convert-vector-to-scf{full-unroll},"
                "expand-strided-metadata,lower-affine,";
  if (holdsOpOf(module, {"arith.ceildiv", "arith.floordiv"}))
    pipeline += "arith-expand,";
  // nvgpu's conversion fails on some loops, so they go first.
  pipeline += "convert-scf-to-cf,";
  bool usesBarePointers = takesOnlyDenseMemrefs(module);
  auto maps = findTensorMaps(module, usesBarePointers);
  pipeline += llvm::formatv(
      isNvidia ? "convert-nvgpu-to-nvvm,convert-gpu-to-nvvm{{{1}},"
               : "convert-gpu-to-rocdl{{chipset={0} {1}},",
      chip.name, usesBarePointers ? "use-bare-ptr-memref-call-conv" : "");
  if (llvm::Error error =
          runPasses(module, pipeline + "reconcile-unrealized-casts"))
    return error;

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
  return llvm::Error::success();
}

llvm::Error heddle::outlineLaunches(ModuleOp module) {
  if (!holdsOpOf(module, {"gpu.terminator"}))
    return llvm::Error::success();
  return runPasses(module,
                   "gpu-launch-sink-index-computations,gpu-kernel-outlining");
}

llvm::Error heddle::lowerKernels(ModuleOp module, const Chip &chip) {
  if (llvm::Error error = outlineLaunches(module))
    return error;
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    if (llvm::Error error = lowerModule(kernels, chip))
      return error;
  return llvm::Error::success();
}
