//===- LowerKernels.cpp - From GPU dialects to LLVM's ---------------------===//

#include "Lowering/LowerKernels.h"

#include "Analysis/Uniformity.h"
#include "Lowering/ChipSupport.h"
#include "Lowering/ExpandMath.h"
#include "Support/Passes.h"
#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "Support/SmallFloats.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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

static bool holdsOpOf(Operation *scope, ArrayRef<StringRef> prefixes) {
  return scope
      ->walk([&](Operation *op) {
        return WalkResult(failure(llvm::any_of(prefixes, [&](StringRef prefix) {
          return op->getName().getStringRef().starts_with(prefix);
        })));
      })
      .wasInterrupted();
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

/// A linalg op that all threads reach with the same operands is the block's.
static void doBlockWideOpsOnce(gpu::GPUModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](linalg::LinalgOp op) {
    if (op.hasPureBufferSemantics() && getHandWrittenKernel(op) &&
        !findDivergence(op))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value zero = arith::ConstantIndexOp::create(b, 0), ids = zero;
    for (gpu::Dimension dim :
         {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z})
      ids = arith::OrIOp::create(b, ids, gpu::ThreadIdOp::create(b, dim));
    gpu::BarrierOp::create(b);
    auto first = scf::IfOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, ids, zero));
    gpu::BarrierOp::create(b);
    op->moveBefore(first.thenYield());
  }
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

static llvm::Error lowerModule(gpu::GPUModuleOp module, const Chip &chip) {
  bool isNvidia = chip.vendor == Vendor::Nvidia;
  if (llvm::Error error = checkChipHasOps(module, chip))
    return error;
  module.getContext()
      ->loadDialect<arith::ArithDialect, LLVM::LLVMDialect, scf::SCFDialect,
                    vector::VectorDialect>();
  expandSmallFloats(module);
  expandMath(module, chip);
  doBlockWideOpsOnce(module);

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

  module.walk(trustLoadCounts);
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
