//===- Workspace.h - The context and the files read -------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_WORKSPACE_H
#define HEDDLE_INTERPRETER_WORKSPACE_H

#include "Catalog/Catalog.h"
#include "Catalog/Linker.h"
#include "interpreter/CommandLine.h"
#include "interpreter/Files.h"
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

/// The flags that Workspace::run reads, other than those that only apply has.
std::vector<Flag> withWorkspaceFlags(std::vector<Flag> own);

/// Upstream's dialects, ours, and those of --load-dialect-plugin.
llvm::Error fillRegistry(mlir::DialectRegistry &registry,
                         const Arguments &arguments);

/// The folder that holds this program.
std::string getToolFolder();

/// The folder of the schedules that come with the tool.
std::string getCatalogFolder();

/// The clean text of a file of IR, or its bytecode. "-" is standard input.
llvm::Expected<std::string> readIr(llvm::StringRef path);

class Workspace {
public:
  /// Runs `body`, and shows any refusal at its place in the source.
  static llvm::Error run(const Arguments &arguments,
                         llvm::function_ref<llvm::Error(Workspace &)> body);

  /// The payload is verified.
  llvm::Expected<Source> parse(llvm::StringRef contents, llvm::StringRef path);
  llvm::Expected<Source> read(llvm::StringRef path);

  /// Completes `sequences`, which may be null, from --library and the
  /// catalogue.
  llvm::Expected<Schedule> link(mlir::OwningOpRef<mlir::ModuleOp> sequences,
                                llvm::StringRef entry);
  llvm::Expected<Schedule> link(const CatalogEntry &entry);

  /// The text of the file that locations call `name`; empty for bytecode.
  llvm::StringRef getText(llvm::StringRef name) const;

  const Catalog &getCatalog() const { return catalog; }

private:
  explicit Workspace(const mlir::DialectRegistry &registry);
  llvm::Error loadLibraries();
  llvm::Error
  verifyDiagnostics(llvm::MutableArrayRef<mlir::Diagnostic> emitted);

  Catalog catalog;
  mlir::MLIRContext context;
  llvm::SourceMgr sources;
  /// What --library names, other than folders.
  std::vector<std::string> libraryFiles;
  std::vector<Library> libraries;
  std::map<std::string, mlir::OwningOpRef<mlir::ModuleOp>> libraryModules;
};

} // namespace heddle

#endif // HEDDLE_INTERPRETER_WORKSPACE_H
