//===- CodeGen.cpp - From lowered kernels to a binary ---------------------===//

#include "CodeGen/CodeGen.h"

#include "CodeGen/CopyLoops.h"
#include "CodeGen/LaunchSizes.h"
#include "CodeGen/MathLibrary.h"
#include "CodeGen/SlotCounters.h"
#include "Support/Passes.h"
#include "Support/Refusal.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Vectorize/LoadStoreVectorizer.h"

using namespace heddle;
using llvm::Error;
using llvm::Expected;

static Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(const Chip &chip, llvm::StringRef features) {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  // gfx908's barrier is inline assembly.
  llvm::InitializeAllAsmParsers();
  // Shared addresses then take one register instead of two.
  if (llvm::cl::Option *shortPointers =
          llvm::cl::getRegisteredOptions().lookup("nvptx-short-ptr"))
    static_cast<llvm::cl::opt<bool> *>(shortPointers)->setValue(true);

  llvm::Triple triple(chip.vendor == Vendor::Nvidia ? "nvptx64-nvidia-cuda"
                                                    : "amdgcn-amd-amdhsa");
  std::string problem;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return llvm::createStringError("this LLVM cannot compile for " + chip.name +
                                   ": " + problem);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, chip.name, features, {}, llvm::Reloc::PIC_));
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  // The schedule has decided what is unrolled and what is a vector.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = tuning.LoopInterleaving = false;
  tuning.LoopVectorization = tuning.SLPVectorization = false;
  llvm::PassBuilder builder(&machine, tuning);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  // LLVM would drop a shared variable that is only read or only written, and
  // with it the faults that the simulator is there to find.
  constexpr unsigned kSharedSpace = 3;
  llvm::SmallVector<llvm::GlobalValue *> shared;
  for (llvm::GlobalVariable &variable : module.globals())
    if (variable.getAddressSpace() == kSharedSpace &&
        !variable.isDeclaration() && !variable.use_empty())
      shared.push_back(&variable);
  llvm::appendToCompilerUsed(module, shared);
  llvm::ModulePassManager passes =
      builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O1);
  // The optimiser splits some accesses, which AMD's back end would join again.
  // Joining them here lets the simulator count what a card does.
  if (machine.getTargetTriple().isAMDGCN())
    passes.addPass(llvm::createModuleToFunctionPassAdaptor(
        llvm::LoadStoreVectorizerPass()));
  passes.run(module, modules);
  llvm::removeFromUsedLists(module, [](llvm::Constant *) { return true; });
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    tidyCopyLoops(function, functions);
    scaleSlotCounters(function);
  }
}

/// Gives each op the place in a file that a diagnostic would, in a scope.
static void addLineTables(mlir::gpu::GPUModuleOp kernels) {
  using namespace mlir;
  using namespace mlir::LLVM;
  MLIRContext *context = kernels.getContext();
  auto getPlace = [&](Operation *op) {
    auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
    return place ? place : FileLineColLoc::get(context, "unknown", 0, 0);
  };
  auto getFile = [&](Operation *op) {
    return DIFileAttr::get(context, getPlace(op).getFilename(), "");
  };
  auto makeId = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  auto unit = DICompileUnitAttr::get(makeId(), llvm::dwarf::DW_LANG_C,
                                     getFile(kernels), {}, /*isOptimized=*/true,
                                     DIEmissionKind::DebugDirectivesOnly);
  for (auto function : kernels.getOps<LLVMFuncOp>()) {
    if (function.isExternal())
      continue;
    unsigned line = getPlace(function).getLine();
    auto scope = DISubprogramAttr::get(
        context, makeId(), unit, getFile(function), function.getNameAttr(), {},
        getFile(function), line, line, DISubprogramFlags::Definition,
        DISubroutineTypeAttr::get(context, {}), {}, {});
    function.walk([&](Operation *op) {
      Attribute own =
          op == function
              ? Attribute(scope)
              : DILexicalBlockFileAttr::get(context, scope, getFile(op), 0);
      op->setLoc(FusedLoc::get(context, {getPlace(op)}, own));
    });
  }
}

static Expected<std::unique_ptr<llvm::Module>>
translate(mlir::ModuleOp module, llvm::LLVMContext &context,
          llvm::TargetMachine &machine, bool hasLineTables) {
  std::unique_ptr<llvm::Module> all;
  for (auto kernels : module.getOps<mlir::gpu::GPUModuleOp>()) {
    // Some NVVM ops become inline assembly.
    if (machine.getTargetTriple().isNVPTX())
      if (Error error = runPasses(kernels, "convert-nvvm-to-llvm"))
        return error;
    if (hasLineTables)
      addLineTables(kernels);
    kernels->setAttr("llvm.data_layout",
                     mlir::StringAttr::get(
                         module.getContext(),
                         machine.createDataLayout().getStringRepresentation()));
    std::unique_ptr<llvm::Module> one =
        mlir::translateModuleToLLVMIR(kernels, context, "heddle");
    if (!one)
      return refuse(kernels, "cannot translate these kernels to LLVM IR");
    one->setTargetTriple(machine.getTargetTriple());
    kernels.getBody()->dropAllReferences();
    kernels.getBody()->clear();
    if (!all) {
      all = std::move(one);
      continue;
    }
    // Outlining gives two launches in one function the same kernel name.
    for (llvm::Function &function : *one)
      if (!function.isDeclaration() && all->getNamedValue(function.getName()))
        function.setName(kernels.getName() + "_" + function.getName());
    if (llvm::Linker::linkModules(*all, std::move(one)))
      return refuse(kernels, "cannot link these kernels with the others");
  }
  if (!all)
    return refuse(module, "there is no kernel to compile",
                  {"--schedule auto makes kernels from linalg ops"});
  return all;
}

static Expected<std::string> generate(mlir::ModuleOp module, const Chip &chip,
                                      CodeKind kind, bool isSimulated) {
  // The oldest PTX that will do suits the most drivers. Ordered metadata came
  // with 8.5.
  llvm::StringRef features = chip.features;
  if (holdsOpOf(module, {"nvvm.mma.sp"}))
    features = std::max<llvm::StringRef>(features, "+ptx85");
  auto machine = createTargetMachine(chip, features);
  if (!machine)
    return machine.takeError();
  llvm::LLVMContext context;
  auto code = translate(module, context, **machine, isSimulated);
  if (!code)
    return code.takeError();
  readLaunchSizes(**code);
  if (Error error = linkMathLibrary(**code, chip, /*isOptional=*/isSimulated))
    return error;
  if (chip.vendor == Vendor::Amd)
    (*code)->setModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                           kCodeObjectVersion);
  optimize(**code, **machine);

  llvm::SmallString<0> text;
  llvm::raw_svector_ostream os(text);
  if (kind == CodeKind::LlvmIr) {
    os << **code;
    return std::string(text);
  }
  bool isObject = kind == CodeKind::Binary && chip.vendor == Vendor::Amd;
  llvm::legacy::PassManager passes;
  if ((*machine)->addPassesToEmitFile(
          passes, os, nullptr,
          isObject ? llvm::CodeGenFileType::ObjectFile
                   : llvm::CodeGenFileType::AssemblyFile))
    return llvm::createStringError("this LLVM cannot emit code for " +
                                   chip.name);
  passes.run(**code);
  if (kind == CodeKind::Assembly)
    return std::string(text);
  return assemble(text, chip);
}

Expected<std::string> heddle::generateCode(mlir::ModuleOp module,
                                           const Chip &chip, CodeKind kind) {
  return generate(module, chip, kind, /*isSimulated=*/false);
}

Expected<std::string> heddle::generateSimulatedCode(mlir::ModuleOp module,
                                                    const Chip &chip) {
  return generate(module, chip, getSimulatedKind(chip), /*isSimulated=*/true);
}
