//===- Manifest.cpp - A manifest, read from the host code -----------------===//

#include "Bundle/Manifest.h"

#include "Bundle/HostValues.h"
#include "CodeGen/LowerKernels.h"
#include "Runtime/Manifest.h"
#include "Support/ModuleTarget.h"
#include "Support/Passes.h"
#include "Support/Refusal.h"
#include "Support/Registry.h"
#include "Support/Reshapes.h"
#include "Support/RuntimeCalls.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Parser/Parser.h"

#include "Bundle/ManifestFunction.h"
#include "CodeGen/Backend.h"
#include <nlohmann/json.hpp>

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::formatv;
using Json = nlohmann::ordered_json;

void heddle::recordSchedule(
    Operation *op, StringRef name,
    ArrayRef<std::pair<std::string, std::string>> knobs) {
  Builder b(op->getContext());
  NamedAttrList values;
  for (const auto &[knob, value] : knobs)
    if (!knob.empty())
      values.set(knob, b.getStringAttr(value));
  op->setAttr(
      kScheduleAttr,
      b.getDictionaryAttr({{"name", b.getStringAttr(name)},
                           {"knobs", values.getDictionary(op->getContext())}}));
}

static Error checkSignature(func::FuncOp function) {
  for (Type type : function.getArgumentTypes()) {
    auto memref = dyn_cast<MemRefType>(type);
    if (!getElementTypeOrSelf(type).isIntOrIndexOrFloat() ||
        (isa<ShapedType>(type) && !isa<RankedTensorType>(type) &&
         !(memref && memref.isStrided())))
      return refuse(
          function,
          formatv("a bundle cannot take an argument of type {0}", type));
  }
  if (!function.getBody().hasOneBlock())
    return refuse(function, "a bundle's function cannot have branches");
  return Error::success();
}

/// A bundle also gets what its binary was made from, for the simulator and for
/// a driver that refuses the cubin.
static Error
addCode(Json &manifest, BundleFiles &files, const Chip &chip,
        MLIRContext *context,
        function_ref<llvm::Expected<std::string>(CodeKind)> compile) {
  auto add = [&](const char *key, const char *name,
                 llvm::Expected<std::string> contents) -> Error {
    if (!contents)
      return contents.takeError();
    manifest[key] = {{"file", name},
                     {"checksum", runtime::getChecksum(*contents)}};
    files[name] = std::move(*contents);
    return Error::success();
  };
  CodeKind kind = getSimulatedKind(chip);
  if (Error error = add(kind == CodeKind::LlvmIr ? "llvm_ir" : "ptx",
                        chip.getCodeFile(), compile(kind)))
    return error;
  const Backend &backend = Backend::of(chip);
  return add("binary", backend.getBinaryFile(),
             kind == CodeKind::Assembly
                 ? backend.assemble(files[chip.getCodeFile()], chip, context)
                 : compile(CodeKind::Binary));
}

llvm::Expected<std::string> heddle::compileStoredProgram(StringRef folder,
                                                         const Chip &chip) {
  MLIRContext context(getUpstreamRegistry(), MLIRContext::Threading::DISABLED);
  std::string path = (folder + "/" + runtime::kProgramFile).str();
  // The error below says enough.
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(path, &context);
  if (!module)
    return llvm::createStringError(
        "cannot read " + path +
        ", which has this bundle's only code to simulate");
  Error error = lowerKernels(*module, chip);
  llvm::Expected<std::string> code =
      error ? std::move(error) : generateSimulatedCode(*module, chip);
  // A refusal must not outlive its context.
  if (!code)
    return llvm::createStringError(toString(code.takeError()));
  return code;
}

llvm::Expected<BundleFiles> heddle::makeBundle(
    ModuleOp module, const Chip &chip,
    function_ref<llvm::Expected<std::string>(CodeKind)> compile) {
  module.getContext()->loadDialect<LLVM::LLVMDialect>();
  BundleFiles files;
  files[runtime::kProgramFile] = printModule(module);
  Json manifest = {
      {"format", runtime::kManifestFormat},
      {"version", runtime::kManifestVersion},
      {"target", chip.name.str()},
      {"binary", nullptr},
      {"assumes", "what a function writes overlaps none of its other buffers"}};

  OwningOpRef<ModuleOp> copy = module.clone();
  expandDynamicReshapes(*copy);
  if (Error error = runPasses(
          *copy,
          "func.func(expand-strided-metadata,resolve-shaped-type-result-dims,"
          "lower-affine,cse)"))
    return error;
  bool hasKernels = false;
  for (auto function : copy->getOps<func::FuncOp>()) {
    bool launches = false, callsLibrary = false;
    function.walk([&](Operation *op) {
      launches |= isa<gpu::LaunchFuncOp>(op);
      callsLibrary |= GemmCall::match(op).has_value();
    });
    // Scheduled work on empty tensors needs neither.
    if (!launches && !callsLibrary && !function->hasAttr(kScheduleAttr))
      continue;
    hasKernels |= launches;
    if (Error error = checkSignature(function))
      return error;
    llvm::Expected<Json> entry = describeFunction(function, chip, files);
    if (!entry)
      return entry.takeError();
    manifest["functions"].push_back(*entry);
  }
  if (!manifest.contains("functions"))
    return refuse(
        module, "no function launches a kernel, so there is nothing to bundle");
  if (hasKernels)
    if (Error error =
            addCode(manifest, files, chip, module.getContext(), compile))
      return error;
  files[runtime::kManifestFile] =
      manifest.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
  return files;
}
