//===- Manifest.cpp - A manifest, read from the host code -----------------===//

#include "Lowering/Manifest.h"

#include "Lowering/HostValues.h"
#include "Runtime/Manifest.h"
#include "Support/ModuleTarget.h"
#include "Support/Passes.h"
#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include "Lowering/ManifestFunction.h"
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

llvm::Expected<BundleFiles>
heddle::makeBundle(ModuleOp module, const Chip &chip,
                   function_ref<llvm::Expected<std::string>()> compile) {
  BundleFiles files;
  files["program.mlir"] = printModule(module);
  std::string binaryName =
      chip.vendor == Vendor::Nvidia ? "kernels.cubin" : "kernels.hsaco";
  Json manifest = {
      {"format", runtime::kManifestFormat},
      {"version", 1},
      {"target", chip.name.str()},
      {"binary", {{"file", binaryName}}},
      {"assumes", "what a function writes overlaps none of its other buffers"}};

  OwningOpRef<ModuleOp> copy = module.clone();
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
    if (!launches && !callsLibrary)
      continue;
    hasKernels |= launches;
    // Only what needs the newer format says so, and older launchers run the
    // rest.
    if (callsLibrary)
      manifest["version"] = runtime::kLibraryVersion;
    if (Error error = checkSignature(function))
      return error;
    llvm::Expected<Json> entry = describeFunction(function, files);
    if (!entry)
      return entry.takeError();
    manifest["functions"].push_back(*entry);
  }
  if (!manifest.contains("functions"))
    return refuse(
        module, "no function launches a kernel, so there is nothing to bundle");
  if (hasKernels) {
    if (Error error = compile().moveInto(files[binaryName]))
      return error;
    manifest["binary"]["checksum"] = runtime::getChecksum(files[binaryName]);
  } else {
    manifest["binary"] = nullptr;
  }
  files[runtime::kManifestFile] =
      manifest.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
  return files;
}
