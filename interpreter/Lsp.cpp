//===- Lsp.cpp - heddle lsp -----------------------------------------------===//

#include "interpreter/Flags.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

using namespace heddle;
using namespace llvm;

static Error serve(const Arguments &arguments) {
  Expected<Request> request = Request::parse(arguments);
  if (!request)
    return request.takeError();
  mlir::DialectRegistry registry;
  if (Error error = fillRegistry(registry, request->options.plugins))
    return error;
  std::string name = "heddle";
  std::array<char *, 2> words = {name.data(), nullptr};
  return failed(mlir::MlirLspServerMain(1, words.data(), registry))
             ? make_error<ReportedError>()
             : Error::success();
}

Command heddle::getLspCommand() {
  return {
      "lsp",
      "",
      "Be an editor's MLIR language server, with Heddle's ops.",
      "",
      {{"--load-dialect-plugin", "FILE", "more ops; may be repeated", true}},
      serve};
}
