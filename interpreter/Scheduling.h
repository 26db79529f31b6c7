//===- Scheduling.h - Applying what --schedule names ------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_SCHEDULING_H
#define HEDDLE_INTERPRETER_SCHEDULING_H

#include "Tuning/TunedFile.h"
#include "interpreter/StepTracer.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace heddle {

/// `own`, after the flags of every command that takes a payload.
std::vector<Flag> withPayloadFlags(std::vector<Flag> own);

/// A payload as the command line describes it.
struct Payload {
  Source source;
  const Chip *chip;
  StepHooks hooks;
  /// A candidate of `tune`, and whether to leave all other layers unscheduled.
  struct Trial {
    const TunedEntry *entry = nullptr;
    bool isAlone = false;
  } trial;

  /// Reads `path`, and records --target on it.
  static llvm::Expected<Payload>
  read(Workspace &workspace, const Arguments &arguments, llvm::StringRef path);
  /// The same, for a file whose contents have been read.
  static llvm::Expected<Payload> parse(Workspace &workspace,
                                       const Arguments &arguments,
                                       llvm::StringRef contents,
                                       llvm::StringRef path);

  mlir::ModuleOp getModule() const { return *source.payload; }
  /// Whether --schedule or --tuned is given, or the payload has a schedule of
  /// its own.
  bool hasSchedule(const Arguments &arguments) const;
  /// "auto", the default, or a name in the catalogue; empty for a schedule in a
  /// file or in the payload.
  llvm::StringRef getCatalogName(const Arguments &arguments) const;
  /// Such a schedule, and what it is called.
  llvm::Expected<std::pair<Schedule, std::string>>
  linkOwn(Workspace &workspace, const Arguments &arguments) const;
  /// Applies that schedule, if there is one.
  llvm::Error schedule(Workspace &workspace, const Arguments &arguments);
};

} // namespace heddle

#endif // HEDDLE_INTERPRETER_SCHEDULING_H
