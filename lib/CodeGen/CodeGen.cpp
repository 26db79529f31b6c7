//===- CodeGen.cpp - From lowered kernels to a binary ---------------------===//

#include "CodeGen/CodeGen.h"

#include "CodeGen/Backend.h"
#include "CodeGen/LlvmErrors.h"
#include "CodeGen/MathLibrary.h"
#include "CodeGen/SlotCounters.h"
#include "Support/Refusal.h"
#include "Support/Registry.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace heddle;
using llvm::Error;
using llvm::Expected;

static Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(const Chip &chip, llvm::StringRef features) {
  initializeLlvm();
  llvm::Triple triple(Backend::of(chip).getTriple());
  std::string problem;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return llvm::createStringError("this LLVM cannot compile for " + chip.name +
                                   ": " + problem);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, chip.name, features, {}, llvm::Reloc::PIC_));
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine,
                     const Backend &backend) {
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
  backend.addLastPasses(passes);
  passes.run(module, modules);
  llvm::removeFromUsedLists(module, [](llvm::Constant *) { return true; });
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    backend.tidy(function, functions);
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
          llvm::TargetMachine &machine, const Backend &backend,
          bool hasLineTables) {
  std::unique_ptr<llvm::Module> all;
  for (auto kernels : module.getOps<mlir::gpu::GPUModuleOp>()) {
    if (Error error = backend.prepareTranslation(kernels))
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

static Expected<std::string> emit(llvm::Module &module,
                                  llvm::TargetMachine &machine,
                                  llvm::CodeGenFileType type) {
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream os(text);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, os, nullptr, type))
    return llvm::createStringError("this LLVM cannot emit code for " +
                                   machine.getTargetCPU());
  passes.run(module);
  return std::string(text);
}

/// For a binary, this gives the assembler's input.
static Expected<std::string> runLlvm(mlir::ModuleOp module,
                                     llvm::LLVMContext &context,
                                     const Chip &chip, CodeKind kind,
                                     bool isSimulated) {
  const Backend &backend = Backend::of(chip);
  auto machine = createTargetMachine(chip, backend.getFeatures(module, chip));
  if (!machine)
    return machine.takeError();
  auto code = translate(module, context, **machine, backend, isSimulated);
  if (!code)
    return code.takeError();
  auto warn = [&](const llvm::Twine &message) {
    mlir::emitWarning(mlir::UnknownLoc::get(module.getContext()), message);
  };
  using Warn = llvm::function_ref<void(const llvm::Twine &)>;
  if (Error error =
          linkMathLibrary(**code, chip, isSimulated ? Warn(warn) : nullptr))
    return error;
  backend.complete(**code, chip);
  optimize(**code, **machine, backend);

  if (kind == CodeKind::LlvmIr)
    return llvm::formatv("{0}", **code).str();
  return emit(**code, **machine,
              kind == CodeKind::Binary ? backend.getAssemblerInput()
                                       : llvm::CodeGenFileType::AssemblyFile);
}

static Expected<std::string> generate(mlir::ModuleOp module, const Chip &chip,
                                      CodeKind kind, bool isSimulated) {
  std::string code;
  if (Error error =
          withLlvmContext(module.getContext(), [&](llvm::LLVMContext &context) {
            return runLlvm(module, context, chip, kind, isSimulated)
                .moveInto(code);
          }))
    return error;
  if (kind != CodeKind::Binary)
    return code;
  return Backend::of(chip).assemble(code, chip, module.getContext());
}

Expected<std::string> heddle::generateCode(mlir::ModuleOp module,
                                           const Chip &chip, CodeKind kind) {
  return generate(module, chip, kind, /*isSimulated=*/false);
}

Expected<std::string> heddle::generateSimulatedCode(mlir::ModuleOp module,
                                                    const Chip &chip) {
  return generate(module, chip, getSimulatedKind(chip), /*isSimulated=*/true);
}

Expected<std::string> heddle::toAssembly(llvm::StringRef code,
                                         const Chip &chip) {
  if (getSimulatedKind(chip) == CodeKind::Assembly)
    return code.str();
  std::string assembly;
  mlir::MLIRContext warnings(mlir::MLIRContext::Threading::DISABLED);
  if (Error error =
          withLlvmContext(&warnings, [&](llvm::LLVMContext &context) -> Error {
            llvm::SMDiagnostic problem;
            auto module =
                llvm::parseAssemblyString(code.str(), problem, context);
            if (!module)
              return llvm::createStringError(problem.getMessage());
            auto machine = createTargetMachine(chip, chip.features);
            if (!machine)
              return machine.takeError();
            module->setTargetTriple((*machine)->getTargetTriple());
            module->setDataLayout((*machine)->createDataLayout());
            return emit(*module, **machine, llvm::CodeGenFileType::AssemblyFile)
                .moveInto(assembly);
          }))
    return error;
  return assembly;
}
