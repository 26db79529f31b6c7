//===- MathLibrary.cpp - Linking the vendor's maths -----------------------===//

#include "CodeGen/MathLibrary.h"

#include "CodeGen/Toolchain.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/TargetParser.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace heddle;
using namespace llvm;

static const Function *findUndefined(const Module &module) {
  for (const Function &function : module)
    if (function.isDeclaration() && !function.use_empty() &&
        (function.getName().starts_with("__nv_") ||
         function.getName().starts_with("__ocml_")))
      return &function;
  return nullptr;
}

/// ocml asks what it is compiled for through these constants.
static void answerOcml(Module &module, const Chip &chip) {
  AMDGPU::IsaVersion isa = AMDGPU::getIsaVersion(chip.name);
  for (GlobalVariable &option : module.globals()) {
    StringRef name = option.getName();
    if (!option.isDeclaration() || !name.consume_front("__oclc_"))
      continue;
    // The others give up accuracy, subnormals or infinities.
    unsigned answer =
        StringSwitch<unsigned>(name)
            .Case("ISA_version",
                  isa.Major * 1000 + isa.Minor * 100 + isa.Stepping)
            .Case("ABI_version", kCodeObjectVersion)
            .Case("wavefrontsize64", chip.lanesPerWarp == 64)
            .Case("correctly_rounded_sqrt32", 1)
            .Default(0);
    option.setInitializer(ConstantInt::get(option.getValueType(), answer));
    option.setConstant(true);
    option.setLinkage(GlobalValue::InternalLinkage);
  }
}

static Error link(Module &module, StringRef path) {
  SMDiagnostic problem;
  std::unique_ptr<Module> library =
      getLazyIRFileModule(path, problem, module.getContext());
  if (!library)
    return createStringError(path + ": " + problem.getMessage());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  // A call that stayed would have ptxas serialise the kernel's wgmmas.
  for (Function &function : *library) {
    if (function.isDeclaration())
      continue;
    function.removeFnAttr(Attribute::OptimizeNone);
    function.removeFnAttr(Attribute::NoInline);
    function.addFnAttr(Attribute::AlwaysInline);
  }
  auto internalize = [](Module &linked, const StringSet<> &added) {
    internalizeModule(linked, [&](const GlobalValue &value) {
      return !added.contains(value.getName());
    });
  };
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded,
                          internalize))
    return createStringError("cannot link " + path);
  return Error::success();
}

/// LLVM would compile such a call, and the callee would read other bits.
static Error checkCalls(const Module &module) {
  for (const Function &function : module)
    for (const User *user : function.users())
      if (const auto *call = dyn_cast<CallBase>(user);
          call && call->getCalledOperand() == &function &&
          call->getFunctionType() != function.getFunctionType())
        return createStringError("a kernel calls " + function.getName() +
                                 " with other types than it takes");
  return Error::success();
}

Error heddle::linkMathLibrary(Module &module, const Chip &chip,
                              bool isOptional) {
  const Function *missing = findUndefined(module);
  if (!missing)
    return checkCalls(module);
  Expected<std::string> path =
      chip.vendor == Vendor::Amd ? findOcml() : findLibdevice();
  if (!path && isOptional) {
    errs() << "note: the C library stands in for " << missing->getName()
           << ", since " << toString(path.takeError()) << "\n";
    return Error::success();
  }
  if (!path)
    return createStringError("a kernel calls " + missing->getName() + ", and " +
                             toString(path.takeError()));
  if (Error error = link(module, *path))
    return error;
  missing = findUndefined(module);
  if (missing)
    return createStringError("a kernel calls " + missing->getName() +
                             ", which " + *path + " lacks");
  answerOcml(module, chip);
  return checkCalls(module);
}
