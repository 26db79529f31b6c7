//===- Workspace.cpp - The context and files of one command ---------------===//

#include "interpreter/Workspace.h"

#include "Catalog/Linker.h"
#include "Support/Refusal.h"
#include "Support/Registry.h"
#include "mlir/Dialect/Transform/Transforms/TransformInterpreterUtils.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "transform_ops/HeddleOps.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::make_error;

static DialectRegistry getRegistry() {
  DialectRegistry registry = getUpstreamRegistry();
  registerHeddle(registry);
  return registry;
}

Workspace::Workspace(Catalog catalog)
    : catalog(std::move(catalog)),
      context(getRegistry(), MLIRContext::Threading::DISABLED),
      diagnostics(sources, &context) {
  context.printOpOnDiagnostic(false);
}

Error Workspace::run(function_ref<Error(Workspace &)> body) {
  std::string tool = llvm::sys::fs::getMainExecutable(
      "heddle", reinterpret_cast<void *>(&getRegistry));
  llvm::Expected<Catalog> catalog = Catalog::load(
      (llvm::sys::path::parent_path(llvm::sys::path::parent_path(tool)) +
       "/share/heddle/schedules")
          .str());
  if (!catalog)
    return catalog.takeError();
  Workspace workspace(std::move(*catalog));
  // Some of upstream's code reports an error and then carries on.
  bool sawError = false;
  ScopedDiagnosticHandler watcher(&workspace.context, [&](Diagnostic &diag) {
    sawError |= diag.getSeverity() == DiagnosticSeverity::Error;
    return failure();
  });
  Error error = body(workspace);
  if (error.isA<Refusal>())
    workspace.context.getDiagEngine().emit(
        toDiagnostic(std::move(error), UnknownLoc::get(&workspace.context)));
  else if (error)
    return error;
  return sawError ? make_error<ReportedError>() : Error::success();
}

llvm::Expected<Source> Workspace::read(StringRef path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return llvm::createStringError("cannot read " + path + ": " +
                                   file.getError().message());
  // The parser reads a manager's first buffer, and diagnostics search them all.
  llvm::SourceMgr own;
  own.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(**file), SMLoc());
  sources.AddNewSourceBuffer(std::move(*file), SMLoc());
  Source source{parseSourceFile<ModuleOp>(
      own, ParserConfig(&context, /*verifyAfterParse=*/false))};
  if (!source.payload)
    return make_error<ReportedError>();
  source.sequences = extractSequences(*source.payload);
  if (failed(verify(*source.payload)))
    return make_error<ReportedError>();
  return source;
}

Error Workspace::link(ModuleOp schedule, ArrayRef<StringRef> libraries) {
  SmallVector<std::string> paths;
  if (failed(transform::detail::expandPathsToMLIRFiles(
          llvm::to_vector_of<std::string>(libraries), &context, paths)))
    return make_error<ReportedError>();
  for (const CatalogEntry &entry : catalog.getEntries())
    if (entry.isLibrary)
      paths.push_back(entry.path);

  SmallVector<ModuleOp> modules;
  for (const std::string &path : paths) {
    if (!libraryModules.contains(path)) {
      llvm::Expected<Source> source = read(path);
      if (!source)
        return source.takeError();
      libraryModules[path] = std::move(source->sequences);
    }
    if (ModuleOp module = libraryModules[path].get())
      modules.push_back(module);
  }
  if (Error error = linkSchedule(schedule, modules))
    return error;
  return failed(verify(schedule)) ? make_error<ReportedError>()
                                  : Error::success();
}

llvm::Expected<OwningOpRef<ModuleOp>>
Workspace::readSchedule(StringRef path, ArrayRef<StringRef> libraries) {
  llvm::Expected<Source> source = read(path);
  if (!source)
    return source.takeError();
  if (!source->sequences)
    return llvm::createStringError(path + " holds no transform.named_sequence");
  if (Error error = link(*source->sequences, libraries))
    return error;
  return std::move(source->sequences);
}

Error heddle::writeFile(StringRef path,
                        function_ref<void(raw_ostream &)> write) {
  // A device or a pipe cannot be replaced by a rename.
  bool isSpecial = false;
  if (!llvm::sys::fs::is_other(path, isSpecial) && isSpecial) {
    std::error_code code;
    llvm::raw_fd_ostream os(path, code);
    if (code)
      return llvm::createFileError(path, code);
    write(os);
    return Error::success();
  }
  return llvm::writeToOutput(path, [&](raw_ostream &os) {
    write(os);
    return Error::success();
  });
}
