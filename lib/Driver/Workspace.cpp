//===- Workspace.cpp - The context and the files read ---------------------===//

#include "Driver/Workspace.h"
#include "Catalog/Checks.h"
#include "Import/TmTensor.h"
#include "Support/Refusal.h"
#include "Support/Registry.h"
#include "Support/Softmax.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "transform_ops/HeddleOps.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::make_error;
using transform::NamedSequenceOp;

Error heddle::fillRegistry(DialectRegistry &registry,
                           ArrayRef<std::string> plugins) {
  getUpstreamRegistry().appendTo(registry);
  registerHeddle(registry);
  registry.insert<tm_tensor::TmTensorDialect>();
  for (StringRef path : plugins) {
    llvm::Expected<DialectPlugin> plugin = DialectPlugin::load(path.str());
    if (!plugin)
      return plugin.takeError();
    // A command line for mlir-opt names ours, which is built in.
    if (plugin->getPluginName() != "Heddle")
      plugin->registerDialectRegistryCallbacks(registry);
  }
  return Error::success();
}

namespace {
/// Text that may have a terminal's colours.
class Rendering : public llvm::raw_string_ostream {
public:
  explicit Rendering(bool usesColours) : raw_string_ostream(text) {
    enable_colors(usesColours);
  }
  bool has_colors() const override { return colors_enabled(); }
  bool is_displayed() const override { return colors_enabled(); }
  std::string take() { return std::exchange(text, {}); }

private:
  std::string text;
};
} // namespace

Workspace::Workspace(const Driver &driver)
    : driver(driver), context(MLIRContext::Threading::DISABLED) {
  context.printOpOnDiagnostic(false);
}

void Workspace::send(const Message &message) {
  if (driver.listener)
    driver.listener(message);
  else
    outcome.messages.push_back(message);
}

void Workspace::say(Message::Kind kind, StringRef location, const Twine &text) {
  constexpr std::array kLabels = {"error: ", "warning: ", "note: "};
  Message message{kind, location.str(), text.str(), text.str()};
  if (kind != Message::Kind::Info)
    message.rendered = (location + (location.empty() ? "" : ": ") +
                        kLabels[llvm::to_underlying(kind)] + text + "\n")
                           .str();
  send(message);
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
  Rendering os(driver.usesColours);
  SourceMgrDiagnosticVerifierHandler verifier(sources, &context, os);
  for (Diagnostic &diagnostic : emitted) {
    if (expectsNotes)
      context.getDiagEngine().emit(std::move(diagnostic));
    else
      context.getDiagEngine().emit(diagnostic.getLocation(),
                                   diagnostic.getSeverity())
          << diagnostic.str();
  }
  if (succeeded(verifier.verify()))
    return Error::success();
  send({Message::Kind::Error, "", "the diagnostics are not those expected",
        os.take()});
  return make_error<ReportedError>();
}

Error Workspace::open(const CompileOptions &options) {
  DialectRegistry registry;
  if (Error error = fillRegistry(registry, options.plugins))
    return error;
  context.appendDialectRegistry(registry);
  context.allowUnregisteredDialects(options.allowsUnregisteredDialects);
  if (Error error = catalog.add(driver.catalogFolder, /*isUsers=*/false))
    return error;
  // The first to be named is added last, so that its tuned files come first.
  for (StringRef path : llvm::reverse(options.libraries)) {
    if (path != "-" && !llvm::sys::fs::exists(path))
      return llvm::createStringError("cannot read " + path +
                                     ": No such file or directory");
    llvm::erase_if(libraryFiles, [&](StringRef other) {
      return llvm::sys::fs::equivalent(path, other);
    });
    if (!llvm::sys::fs::is_directory(path))
      libraryFiles.insert(libraryFiles.begin(), path.str());
    else if (Error error = catalog.add(path, /*isUsers=*/true))
      return error;
  }
  return Error::success();
}

Error Workspace::watch(bool verifies, function_ref<Error(Workspace &)> body) {
  bool sawError = false;
  std::vector<Diagnostic> emitted;
  std::set<std::pair<const void *, std::string>> warnings;
  Error error = [&]() -> Error {
    Rendering os(driver.usesColours);
    // It only renders: the handler after it takes every diagnostic.
    struct Printer : SourceMgrDiagnosticHandler {
      using SourceMgrDiagnosticHandler::emitDiagnostic;
      using SourceMgrDiagnosticHandler::SourceMgrDiagnosticHandler;
    } printer(sources, &context, os);
    ScopedDiagnosticHandler watcher(&context, [&](Diagnostic &diagnostic) {
      using enum Message::Kind;
      DiagnosticSeverity severity = diagnostic.getSeverity();
      Message::Kind kind = severity == DiagnosticSeverity::Error     ? Error
                           : severity == DiagnosticSeverity::Warning ? Warning
                                                                     : Note;
      // Some of upstream's code reports an error and then carries on.
      sawError |= kind == Error;
      // A schedule is verified each time that it is linked.
      Location location = diagnostic.getLocation();
      if (kind == Warning &&
          !warnings.emplace(location.getAsOpaquePointer(), diagnostic.str())
               .second)
        return;
      if (verifies) {
        emitted.push_back(std::move(diagnostic));
      } else if (isa<UnknownLoc>(location) && diagnostic.getNotes().empty()) {
        say(kind, "", diagnostic.str());
      } else {
        printer.emitDiagnostic(diagnostic);
        send({kind, describe(location), diagnostic.str(), os.take()});
      }
    });
    Error own = body(*this);
    if (!own.isA<Refusal>())
      return own;
    context.getDiagEngine().emit(
        toDiagnostic(std::move(own), UnknownLoc::get(&context)));
    return Error::success();
  }();
  if (error && (!verifies || !sawError || !error.isA<ReportedError>()))
    return error;
  llvm::consumeError(std::move(error));
  if (verifies)
    return verifyDiagnostics(emitted);
  return sawError ? make_error<ReportedError>() : Error::success();
}

Outcome Workspace::run(const Driver &driver, const CompileOptions &options,
                       function_ref<Error(Workspace &)> body) {
  Workspace workspace(driver);
  Error error = workspace.open(options);
  if (!error)
    error = workspace.watch(options.verifiesDiagnostics, body);
  llvm::handleAllErrors(std::move(error), [&](const llvm::ErrorInfoBase &one) {
    if (!one.isA<ReportedError>())
      workspace.say(Message::Kind::Error, "", one.message());
    workspace.outcome.status = one.isA<UsageError>()
                                   ? Outcome::Status::BadOptions
                                   : Outcome::Status::Failed;
  });
  return std::move(workspace.outcome);
}

llvm::Expected<Source> Workspace::parse(const SourceText &text) {
  auto file =
      llvm::MemoryBuffer::getMemBufferCopy(text.getContents(), text.getName());
  // The parser reads a manager's first buffer, and diagnostics search them all.
  llvm::SourceMgr own;
  own.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(*file), SMLoc());
  bool isBinary = text.isBytecode();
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
        text.getName() + ": this bytecode is cut short or damaged: " + problem);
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
  if (Error error = checkSoftmaxes(*source.payload))
    return error;
  expandTmTensorOps(*source.payload);
  return source;
}

llvm::Expected<Source> Workspace::read(StringRef path) {
  llvm::Expected<SourceText> text = SourceText::read(path);
  return text ? parse(*text) : text.takeError();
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
  return checkOverrides(libraries);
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
  if (Error error = expandRanges(*schedule.module))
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

llvm::Expected<NamedSequenceOp> Workspace::getPreparation() {
  if (!preparation.module)
    if (Error error = link(nullptr, kPrepareLayers).moveInto(preparation))
      return error;
  return preparation.entry;
}
