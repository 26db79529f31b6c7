//===- Apply.cpp - heddle apply -------------------------------------------===//

#include "Driver/Bundling.h"
#include "Driver/Files.h"
#include "interpreter/Flags.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::make_error;

static llvm::Expected<Emit> parseEmit(const Arguments &arguments) {
  StringRef emit = arguments.get("--emit", "mlir");
  auto kind = llvm::StringSwitch<std::optional<Emit>>(emit)
                  .Case("mlir", Emit::Mlir)
                  .Case("llvm", Emit::LlvmIr)
                  .Case("asm", Emit::Assembly)
                  .Case("bin", Emit::Binary)
                  .Case("bundle", Emit::Bundle)
                  .Default(std::nullopt);
  if (!kind)
    return make_error<UsageError>(
        "--emit takes mlir, llvm, asm, bin or bundle, not '" + emit + "'");
  bool printsIt = arguments.get("-o", "-") == "-";
  if (kind == Emit::Bundle && printsIt)
    return make_error<UsageError>("a bundle is a folder; give -o DIR");
  if (kind == Emit::Binary && printsIt && llvm::outs().is_displayed())
    return make_error<UsageError>(
        "a binary is not for a terminal; give -o FILE");
  if (arguments.has("--split-input-file") && kind >= Emit::Binary)
    return make_error<UsageError>(
        "--split-input-file joins text, so it excludes --emit " + emit);
  return *kind;
}

static Error apply(const Arguments &arguments) {
  llvm::Expected<Emit> kind = parseEmit(arguments);
  if (!kind)
    return kind.takeError();
  llvm::Expected<Request> request = Request::parse(arguments);
  if (!request)
    return request.takeError();
  StringRef output = arguments.get("-o", "-");
  std::vector<std::string> inputs = request->listInputs();
  if (Error error = checkIsNoInput(output, inputs))
    return error;
  llvm::Expected<SourceText> source = SourceText::read(request->payload);
  if (!source)
    return source.takeError();
  std::vector<SourceText> parts;
  if (arguments.has("--split-input-file"))
    parts = source->split();
  else
    parts.push_back(std::move(*source));

  std::vector<std::string> outputs;
  bool hasFailed = false;
  for (const SourceText &part : parts) {
    CompileResult result = getDriver().compile(part, request->options, *kind);
    if (!result && parts.size() == 1)
      return toError(result);
    if (!result.bundle.empty())
      return writeBundle(result.bundle, output, inputs);
    hasFailed |= !result;
    if (result.code || parts.size() > 1)
      outputs.push_back(result.code.value_or(""));
  }
  // The parts that worked are shown, but replace no file.
  if (!outputs.empty() && (!hasFailed || output == "-"))
    if (Error error = writeOutput(output, [&](raw_ostream &os) {
          llvm::interleave(outputs, os,
                           (SourceText::kSplitMarker + "\n").str());
        }))
      return error;
  return hasFailed ? make_error<ReportedError>() : Error::success();
}

Command heddle::getApplyCommand() {
  return {
      "apply",
      "PAYLOAD",
      "Apply a schedule, and print the IR or compile it.",
      "matmul.mlir --schedule auto --target sm_80 --emit bin -o matmul.cubin",
      withPayloadFlags(
          {{"--emit", "KIND", "mlir (the default), llvm, asm, bin or bundle"},
           {"-o", "PATH", "where to write it; standard output by default"},
           {"--split-input-file", "",
            "take each part between `// -----` lines on its own"},
           {"--verify-diagnostics", "",
            "succeed if the expected-error comments, and the like, hold"}}),
      apply};
}
