//===- Workspace.h - The context and the files read -------------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_WORKSPACE_H
#define HEDDLE_DRIVER_WORKSPACE_H

#include "Catalog/Catalog.h"
#include "Catalog/Linker.h"
#include "Driver/Driver.h"
#include "Driver/Errors.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/SourceMgr.h"

namespace heddle {

/// A file of IR, with its named sequences set apart.
struct Source {
  mlir::OwningOpRef<mlir::ModuleOp> payload;
  /// Null if there are none. Not yet linked or verified.
  mlir::OwningOpRef<mlir::ModuleOp> sequences;
};

/// A schedule that is linked and verified.
struct Schedule {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// Null for a library.
  mlir::transform::NamedSequenceOp entry;
};

/// The sequence that takes a function as far as `auto` looks at its layers.
constexpr llvm::StringLiteral kPrepareLayers = "prepare_layers";

/// Upstream's dialects, ours, and those of `plugins`.
llvm::Error fillRegistry(mlir::DialectRegistry &registry,
                         llvm::ArrayRef<std::string> plugins);

class Workspace {
public:
  /// Runs `body`, and shows any refusal at its place in the source.
  static Outcome run(const Driver &driver, const CompileOptions &options,
                     llvm::function_ref<llvm::Error(Workspace &)> body);

  /// Makes a message that is no diagnostic of MLIR's. Info is whole lines.
  void say(Message::Kind kind, llvm::StringRef location,
           const llvm::Twine &text);
  void inform(const llvm::Twine &lines) { say(Message::Kind::Info, "", lines); }
  void noteApplied(AppliedSchedule schedule) {
    outcome.schedules.push_back(std::move(schedule));
  }

  /// The payload is verified.
  llvm::Expected<Source> parse(const SourceText &text);
  llvm::Expected<Source> read(llvm::StringRef path);

  /// Completes `sequences`, which may be null, from --library and the
  /// catalogue.
  llvm::Expected<Schedule> link(mlir::OwningOpRef<mlir::ModuleOp> sequences,
                                llvm::StringRef entry);
  llvm::Expected<Schedule> link(const CatalogEntry &entry);

  /// The catalogue's @prepare_layers, linked once.
  llvm::Expected<mlir::transform::NamedSequenceOp> getPreparation();

  /// The text of the file that locations call `name`; empty for bytecode.
  llvm::StringRef getText(llvm::StringRef name) const;

  const Catalog &getCatalog() const { return catalog; }

private:
  explicit Workspace(const Driver &driver);
  llvm::Error open(const CompileOptions &options);
  /// Runs `body`, and makes messages of the diagnostics meanwhile.
  llvm::Error watch(bool verifies,
                    llvm::function_ref<llvm::Error(Workspace &)> body);
  void send(const Message &message);
  llvm::Error loadLibraries();
  llvm::Error
  verifyDiagnostics(llvm::MutableArrayRef<mlir::Diagnostic> emitted);

  const Driver &driver;
  Outcome outcome;
  Catalog catalog;
  mlir::MLIRContext context;
  llvm::SourceMgr sources;
  /// The libraries that were named, other than folders.
  std::vector<std::string> libraryFiles;
  std::vector<Library> libraries;
  std::map<std::string, mlir::OwningOpRef<mlir::ModuleOp>> libraryModules;
  Schedule preparation;
};

} // namespace heddle

#endif // HEDDLE_DRIVER_WORKSPACE_H
