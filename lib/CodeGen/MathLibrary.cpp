//===- MathLibrary.cpp - Linking the vendor's maths -----------------------===//

#include "CodeGen/MathLibrary.h"

#include "CodeGen/Backend.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace heddle;
using namespace llvm;

static const Function *findUndefined(const Module &module, StringRef prefix) {
  for (const Function &function : module)
    if (function.isDeclaration() && !function.use_empty() &&
        function.getName().starts_with(prefix))
      return &function;
  return nullptr;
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
                              function_ref<void(const Twine &)> warn) {
  const Backend &backend = Backend::of(chip);
  const Function *missing = findUndefined(module, backend.getMathPrefix());
  if (!missing)
    return checkCalls(module);
  Expected<std::string> path = backend.findMathLibrary();
  if (!path && warn) {
    warn("the C library stands in for " + missing->getName() + ", since " +
         toString(path.takeError()));
    return Error::success();
  }
  if (!path)
    return createStringError("a kernel calls " + missing->getName() + ", and " +
                             toString(path.takeError()));
  if (Error error = link(module, *path))
    return error;
  missing = findUndefined(module, backend.getMathPrefix());
  if (missing)
    return createStringError("a kernel calls " + missing->getName() +
                             ", which " + *path + " lacks");
  return checkCalls(module);
}
