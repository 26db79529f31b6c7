//===- Driver.cpp - Compiling and verifying, as a library -----------------===//

#include "Driver/Driver.h"

#include "CodeGen/CodeGen.h"
#include "CodeGen/Finish.h"
#include "Driver/Bundling.h"
#include "Driver/Estimating.h"
#include "Driver/Verifying.h"
#include "Support/Passes.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;

Outcome Driver::run(const CompileOptions &options,
                    function_ref<Error(Workspace &)> body) const {
  Outcome outcome;
  auto work = [&] { outcome = Workspace::run(*this, options, body); };
  if (stackBytes)
    llvm::thread(std::optional(stackBytes), work).join();
  else
    work();
  return outcome;
}

static Error emit(const Payload &payload, Emit kind, CompileResult &result) {
  ModuleOp module = payload.getModule();
  if (kind == Emit::Bundle)
    return compileBundle(payload).moveInto(result.bundle);
  if (kind == Emit::Mlir) {
    result.code = printModule(module);
    return Error::success();
  }
  if (Error error = finishLowering(module, *payload.chip))
    return error;
  return generateCode(module, *payload.chip,
                      kind == Emit::LlvmIr     ? CodeKind::LlvmIr
                      : kind == Emit::Assembly ? CodeKind::Assembly
                                               : CodeKind::Binary)
      .moveInto(result.code);
}

CompileResult Driver::compile(const SourceText &source,
                              const CompileOptions &options, Emit kind) const {
  CompileResult result;
  Outcome outcome = run(options, [&](Workspace &workspace) -> Error {
    llvm::Expected<Payload> payload =
        Payload::parse(workspace, options, source);
    if (!payload)
      return payload.takeError();
    if (kind == Emit::Mlir && !payload->hasSchedule(options) &&
        !options.verifiesDiagnostics)
      return llvm::make_error<UsageError>(
          "there is no schedule to apply; give "
          "--schedule, or --emit asm to only lower");
    if (Error error = payload->schedule(workspace, options))
      return error;
    return emit(*payload, kind, result);
  });
  if (!outcome)
    result = {};
  static_cast<Outcome &>(result) = std::move(outcome);
  return result;
}

CompileResult Driver::compile(ModuleOp payload, const CompileOptions &options,
                              Emit kind) const {
  std::string text;
  llvm::raw_string_ostream os(text);
  payload.print(os, OpPrintingFlags().enableDebugInfo());
  llvm::Expected<SourceText> source = SourceText::get(text, "<module>");
  if (source)
    return compile(*source, options, kind);
  Error error = source.takeError();
  return {run({}, [&](Workspace &) { return std::move(error); })};
}

VerifyResult Driver::verify(const SourceText &source,
                            const CompileOptions &options,
                            const CheckOptions &check) const {
  VerifyResult result;
  Outcome outcome = run(options, [&](Workspace &workspace) {
    return verifyPayload(workspace, source, options, check, result);
  });
  static_cast<Outcome &>(result) = std::move(outcome);
  return result;
}

EstimateResult Driver::estimate(const SourceText &source,
                                const CompileOptions &options,
                                const CheckOptions &check,
                                unsigned columns) const {
  EstimateResult result;
  Outcome outcome = run(options, [&](Workspace &workspace) -> Error {
    llvm::Expected<Payload> payload =
        Payload::parse(workspace, options, source);
    if (!payload)
      return payload.takeError();
    OwningOpRef<ModuleOp> original = payload->getModule().clone();
    if (check.inputs.empty() && check.run.dynamicSizes.empty() &&
        hasDynamicSizes(*original, options.function))
      return llvm::make_error<UsageError>(
          "the payload has dynamic sizes; give them with --sizes or --input");
    if (Error error = payload->schedule(workspace, options))
      return error;
    return estimateModule(*original, payload->getModule(), options.function,
                          check, columns)
        .moveInto(result.estimate);
  });
  static_cast<Outcome &>(result) = std::move(outcome);
  return result;
}
