//===- Apply.cpp - heddle apply -------------------------------------------===//

#include "CodeGen/CodeGen.h"
#include "CodeGen/Finish.h"
#include "Support/Passes.h"
#include "interpreter/Bundling.h"
#include "mlir/Bytecode/BytecodeReader.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::make_error;

static constexpr StringLiteral kSplitMarker = "// -----";

/// Schedules one input, and returns what --emit asks for; nothing for a bundle.
static Error applyTo(Workspace &workspace, const Arguments &arguments,
                     StringRef contents, std::optional<CodeKind> kind,
                     std::optional<std::string> &output) {
  StringRef emit = arguments.get("--emit", "mlir");
  auto payload =
      Payload::parse(workspace, arguments, contents, arguments.getOperand());
  if (!payload)
    return payload.takeError();
  if (emit == "mlir" && !payload->hasSchedule(arguments) &&
      !arguments.has("--verify-diagnostics"))
    return make_error<UsageError>("there is no schedule to apply; give "
                                  "--schedule, or --emit asm to only lower");
  if (Error error = payload->schedule(workspace, arguments))
    return error;
  if (emit == "bundle")
    return writeBundle(*payload, arguments.get("-o"), listInputs(arguments));
  ModuleOp module = payload->getModule();
  if (!kind) {
    output = printModule(module);
    return Error::success();
  }
  if (Error error = finishLowering(module, *payload->chip))
    return error;
  return generateCode(module, *payload->chip, *kind).moveInto(output);
}

/// The parts between lines of kSplitMarker, each after as many empty lines as
/// came before it, so that locations stay right.
static std::vector<std::string> splitInput(StringRef text) {
  std::vector<std::string> parts(1);
  size_t number = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    if (line.trim() == kSplitMarker)
      parts.emplace_back(number, '\n');
    else
      parts.back().append(line).append("\n");
  }
  llvm::erase_if(parts, [](StringRef part) {
    return llvm::all_of(llvm::split(part, '\n'), [](StringRef line) {
      return line.trim().empty() || line.trim().starts_with("//");
    });
  });
  return parts;
}

static Error apply(const Arguments &arguments) {
  StringRef emit = arguments.get("--emit", "mlir");
  auto kind = llvm::StringSwitch<std::optional<CodeKind>>(emit)
                  .Case("llvm", CodeKind::LlvmIr)
                  .Case("asm", CodeKind::Assembly)
                  .Case("bin", CodeKind::Binary)
                  .Default(std::nullopt);
  if (!kind && emit != "mlir" && emit != "bundle")
    return make_error<UsageError>(
        "--emit takes mlir, llvm, asm, bin or bundle, not '" + emit + "'");
  StringRef output = arguments.get("-o", "-");
  if (emit == "bundle" && output == "-")
    return make_error<UsageError>("a bundle is a folder; give -o DIR");
  if (kind == CodeKind::Binary && output == "-" && llvm::outs().is_displayed())
    return make_error<UsageError>(
        "a binary is not for a terminal; give -o FILE");

  bool splits = arguments.has("--split-input-file");
  if (splits && (emit == "bundle" || emit == "bin"))
    return make_error<UsageError>(
        "--split-input-file joins text, so it excludes --emit " + emit);

  if (Error error = checkIsNoInput(output, listInputs(arguments)))
    return error;
  llvm::Expected<std::string> contents = readIr(arguments.getOperand());
  if (!contents)
    return contents.takeError();
  std::vector<std::string> parts, outputs;
  if (splits && !isBytecode({*contents, ""}))
    parts = splitInput(*contents);
  if (parts.empty())
    parts.push_back(std::move(*contents));
  bool hasFailed = false;
  for (const std::string &part : parts) {
    std::optional<std::string> result;
    Error error = Workspace::run(arguments, [&](Workspace &workspace) {
      return applyTo(workspace, arguments, part, kind, result);
    });
    if (error && parts.size() == 1)
      return error;
    hasFailed |= reportError(std::move(error)) != 0;
    if (result || parts.size() > 1)
      outputs.push_back(result.value_or(""));
  }
  // The parts that worked are shown, but replace no file.
  if (!outputs.empty() && (!hasFailed || output == "-"))
    if (Error error = writeFile(output, [&](raw_ostream &os) {
          llvm::interleave(outputs, os, (kSplitMarker + "\n").str());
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
