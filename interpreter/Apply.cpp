//===- Apply.cpp - heddle apply -------------------------------------------===//

#include "Lowering/CodeGen.h"
#include "interpreter/Bundling.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::make_error;

static Error emitCode(const Payload &payload, CodeKind kind, StringRef output) {
  ModuleOp module = payload.getModule();
  if (Error error = finishLowering(module, *payload.chip))
    return error;
  llvm::Expected<std::string> code = generateCode(module, *payload.chip, kind);
  if (!code)
    return code.takeError();
  return writeFile(output, [&](raw_ostream &os) { os << *code; });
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

  return Workspace::run([&](Workspace &workspace) -> Error {
    auto payload = Payload::read(workspace, arguments, arguments.getOperand());
    if (!payload)
      return payload.takeError();
    if (emit == "mlir" && !payload->hasSchedule(arguments))
      return make_error<UsageError>("there is no schedule to apply; give "
                                    "--schedule, or --emit asm to only lower");
    if (Error error = payload->schedule(workspace, arguments))
      return error;
    if (emit == "bundle")
      return writeBundle(*payload, output);
    if (kind)
      return emitCode(*payload, *kind, output);
    return writeFile(
        output, [&](raw_ostream &os) { os << payload->getModule() << "\n"; });
  });
}

Command heddle::getApplyCommand() {
  return {
      "apply",
      "PAYLOAD",
      "Apply a schedule, and print the IR or compile it.",
      "matmul.mlir --schedule auto --target sm_80 --emit bin -o matmul.cubin",
      withPayloadFlags(
          {{"--emit", "KIND", "mlir (the default), llvm, asm, bin or bundle"},
           {"-o", "PATH", "where to write it; standard output by default"}}),
      apply};
}
