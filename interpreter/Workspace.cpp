//===- Workspace.cpp - The context and the files read ---------------------===//

#include "interpreter/Workspace.h"
#include "Catalog/Checks.h"
#include "Import/TmTensor.h"
#include "Support/Refusal.h"
#include "Support/Registry.h"
#include "Support/TextFile.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "transform_ops/HeddleOps.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::make_error;
using transform::NamedSequenceOp;

std::vector<Flag> heddle::withWorkspaceFlags(std::vector<Flag> own) {
  own.push_back({"--library", "FILE|DIR",
                 "more sequences, or a catalogue; may be repeated", true,
                 "--transform-library"});
  own.push_back(
      {"--load-dialect-plugin", "FILE", "more ops; may be repeated", true});
  return own;
}

Error heddle::fillRegistry(DialectRegistry &registry,
                           const Arguments &arguments) {
  getUpstreamRegistry().appendTo(registry);
  registerHeddle(registry);
  registry.insert<tm_tensor::TmTensorDialect>();
  for (StringRef path : arguments.getAll("--load-dialect-plugin")) {
    llvm::Expected<DialectPlugin> plugin = DialectPlugin::load(path.str());
    if (!plugin)
      return plugin.takeError();
    // A command line for mlir-opt names ours, which is built in.
    if (plugin->getPluginName() != "Heddle")
      plugin->registerDialectRegistryCallbacks(registry);
  }
  return Error::success();
}

std::string heddle::getToolFolder() {
  std::string tool = llvm::sys::fs::getMainExecutable(
      "heddle", reinterpret_cast<void *>(&getToolFolder));
  return llvm::sys::path::parent_path(tool).str();
}

std::string heddle::getCatalogFolder() {
  return (llvm::sys::path::parent_path(getToolFolder()) +
          "/share/heddle/schedules/")
      .str();
}

static StringRef getShownName(StringRef path) {
  return path == "-" ? "<stdin>" : path;
}

llvm::Expected<std::string> heddle::readIr(StringRef path) {
  constexpr size_t kMaxBytes = 512 << 20;
  llvm::Expected<std::string> contents = readBytes(path, kMaxBytes);
  if (!contents || isBytecode({*contents, path}))
    return contents;
  contents = cleanText(*contents, Syntax::Mlir, getShownName(path));
  if (contents)
    if (Error error = checkNesting(*contents, getShownName(path)))
      return error;
  return contents;
}

Workspace::Workspace(const DialectRegistry &registry)
    : context(registry, MLIRContext::Threading::DISABLED) {
  context.printOpOnDiagnostic(false);
}

Error Workspace::verifyDiagnostics(MutableArrayRef<Diagnostic> emitted) {
  // Upstream's tests do not foresee our notes, so those count only if asked
  // for.
  bool expectsNotes =
      llvm::any_of(llvm::seq(sources.getNumBuffers()), [&](unsigned index) {
        return sources.getMemoryBuffer(index + 1)->getBuffer().contains(
            "expected-note");
      });
  // This reads the expectations of the files that there are by now.
  SourceMgrDiagnosticVerifierHandler verifier(sources, &context);
  for (Diagnostic &diagnostic : emitted) {
    if (expectsNotes)
      context.getDiagEngine().emit(std::move(diagnostic));
    else
      context.getDiagEngine().emit(diagnostic.getLocation(),
                                   diagnostic.getSeverity())
          << diagnostic.str();
  }
  return failed(verifier.verify()) ? make_error<ReportedError>()
                                   : Error::success();
}

Error Workspace::run(const Arguments &arguments,
                     function_ref<Error(Workspace &)> body) {
  DialectRegistry registry;
  if (Error error = fillRegistry(registry, arguments))
    return error;
  Workspace workspace(registry);
  MLIRContext *context = &workspace.context;
  context->allowUnregisteredDialects(
      arguments.has("--allow-unregistered-dialect"));
  if (Error error =
          workspace.catalog.add(getCatalogFolder(), /*isUsers=*/false))
    return error;
  // The first to be named is added last, and so wins.
  for (StringRef path : llvm::reverse(arguments.getAll("--library"))) {
    if (path != "-" && !llvm::sys::fs::exists(path))
      return llvm::createStringError("cannot read " + path +
                                     ": No such file or directory");
    if (!llvm::sys::fs::is_directory(path))
      workspace.libraryFiles.insert(workspace.libraryFiles.begin(), path.str());
    else if (Error error = workspace.catalog.add(path, /*isUsers=*/true))
      return error;
  }

  bool verifies = arguments.has("--verify-diagnostics"), sawError = false;
  std::vector<Diagnostic> emitted;
  std::set<std::pair<const void *, std::string>> warnings;
  Error error = [&]() -> Error {
    SourceMgrDiagnosticHandler printer(workspace.sources, context);
    // Some of upstream's code reports an error and then carries on.
    ScopedDiagnosticHandler watcher(context, [&](Diagnostic &diagnostic) {
      sawError |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
      // A schedule is verified each time that it is linked.
      if (diagnostic.getSeverity() == DiagnosticSeverity::Warning &&
          !warnings
               .emplace(diagnostic.getLocation().getAsOpaquePointer(),
                        diagnostic.str())
               .second)
        return success();
      if (verifies)
        emitted.push_back(std::move(diagnostic));
      return success(verifies);
    });
    Error own = body(workspace);
    if (!own.isA<Refusal>())
      return own;
    context->getDiagEngine().emit(
        toDiagnostic(std::move(own), UnknownLoc::get(context)));
    return Error::success();
  }();
  if (error && (!verifies || !sawError || !error.isA<ReportedError>()))
    return error;
  llvm::consumeError(std::move(error));
  if (verifies)
    return workspace.verifyDiagnostics(emitted);
  return sawError ? make_error<ReportedError>() : Error::success();
}

llvm::Expected<Source> Workspace::parse(StringRef contents, StringRef path) {
  auto file =
      llvm::MemoryBuffer::getMemBufferCopy(contents, getShownName(path));
  // The parser reads a manager's first buffer, and diagnostics search them all.
  llvm::SourceMgr own;
  own.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(*file), SMLoc());
  bool isBinary = isBytecode(*file);
  std::string problem;
  std::optional<ScopedDiagnosticHandler> catcher;
  if (isBinary)
    catcher.emplace(&context, [&](Diagnostic &diagnostic) {
      if (problem.empty())
        problem = diagnostic.str();
    });
  Source source{};
  if (!isBinary)
    sources.AddNewSourceBuffer(std::move(file), SMLoc());
  source.payload = parseSourceFile<ModuleOp>(
      own, ParserConfig(&context, /*verifyAfterParse=*/false));
  catcher.reset();
  if (isBinary && !source.payload)
    return llvm::createStringError(
        getShownName(path) +
        ": this bytecode is cut short or damaged: " + problem);
  if (!source.payload)
    return make_error<ReportedError>();
  if (Error error = checkStructure(*source.payload))
    return error;
  source.sequences = extractSequences(*source.payload);
  if (source.sequences)
    if (Error error = checkNamesAreUnique(*source.sequences))
      return error;
  if (failed(verify(*source.payload)))
    return make_error<ReportedError>();
  expandTmTensorOps(*source.payload);
  return source;
}

llvm::Expected<Source> Workspace::read(StringRef path) {
  llvm::Expected<std::string> contents = readIr(path);
  if (!contents)
    return contents.takeError();
  return parse(*contents, path);
}

StringRef Workspace::getText(StringRef name) const {
  for (unsigned id = 1; id <= sources.getNumBuffers(); ++id)
    if (sources.getMemoryBuffer(id)->getBufferIdentifier() == name)
      return sources.getMemoryBuffer(id)->getBuffer();
  return "";
}

Error Workspace::loadLibraries() {
  auto load = [&](const std::string &path, const CatalogEntry *entry) -> Error {
    if (libraryModules.contains(path))
      return Error::success();
    llvm::Expected<Source> source = read(path);
    if (!source)
      return source.takeError();
    ModuleOp module =
        (libraryModules[path] = std::move(source->sequences)).get();
    auto main =
        module ? module.lookupSymbol<NamedSequenceOp>(kEntrySequence) : nullptr;
    bool isSchedule = entry && !entry->isLibrary;
    if (isSchedule &&
        (!main || main.isExternal() || module.lookupSymbol(entry->name)))
      return llvm::createStringError(path + " must define @" + kEntrySequence +
                                     ", and no @" + entry->name);
    // Others include a whole schedule by its name.
    if (isSchedule)
      main.setSymName(entry->name);
    bool isNamed = llvm::is_contained(libraryFiles, path);
    if (module)
      libraries.push_back(
          {module, isNamed || (!main && (!entry || entry->isUsers))});
    return Error::success();
  };
  for (const std::string &path : libraryFiles)
    if (Error error = load(path, nullptr))
      return error;
  for (const CatalogEntry &entry : catalog.getEntries())
    if (Error error = load(entry.path, &entry))
      return error;
  for (const std::string &path : catalog.getLooseFiles())
    if (Error error = load(path, nullptr))
      return error;
  return Error::success();
}

llvm::Expected<Schedule> Workspace::link(OwningOpRef<ModuleOp> sequences,
                                         StringRef entry) {
  if (Error error = loadLibraries())
    return error;
  if (!sequences) {
    sequences = ModuleOp::create(UnknownLoc::get(&context));
    (*sequences)
        ->setAttr(transform::TransformDialect::kWithNamedSequenceAttrName,
                  UnitAttr::get(&context));
  }
  Schedule schedule{std::move(sequences)};
  if (Error error = linkSchedule(*schedule.module, entry, libraries)
                        .moveInto(schedule.entry))
    return error;
  if (failed(verify(*schedule.module)))
    return make_error<ReportedError>();
  if (Error error = checkMatchedNames(*schedule.module))
    return error;
  return schedule;
}

llvm::Expected<Schedule> Workspace::link(const CatalogEntry &entry) {
  return link(nullptr, entry.isLibrary ? "" : entry.name);
}
