//===- Workspace.h - The context and files of one command -------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_WORKSPACE_H
#define HEDDLE_INTERPRETER_WORKSPACE_H

#include "Catalog/Catalog.h"
#include "interpreter/CommandLine.h"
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

class Workspace {
public:
  /// Runs `body`, and shows any refusal at its place in the source.
  static llvm::Error run(llvm::function_ref<llvm::Error(Workspace &)> body);

  /// Reads text or bytecode; "-" is standard input. The payload is verified.
  llvm::Expected<Source> read(llvm::StringRef path);

  /// Reads a schedule file, and completes it as `link` does.
  llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
  readSchedule(llvm::StringRef path,
               llvm::ArrayRef<llvm::StringRef> libraries = {});
  /// Completes `schedule` from `libraries`, which are files or folders, and
  /// from the catalogue's own; then verifies it.
  llvm::Error link(mlir::ModuleOp schedule,
                   llvm::ArrayRef<llvm::StringRef> libraries);

  const Catalog &getCatalog() const { return catalog; }

private:
  explicit Workspace(Catalog catalog);

  Catalog catalog;
  mlir::MLIRContext context;
  llvm::SourceMgr sources;
  mlir::SourceMgrDiagnosticHandler diagnostics;
  llvm::StringMap<mlir::OwningOpRef<mlir::ModuleOp>> libraryModules;
};

/// Writes by rename, so that a failure leaves any old file whole. "-" is
/// standard output.
llvm::Error writeFile(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> write);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_WORKSPACE_H
