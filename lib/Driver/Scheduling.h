//===- Scheduling.h - Applying the schedule that options name ---*- C++ -*-===//

#ifndef HEDDLE_DRIVER_SCHEDULING_H
#define HEDDLE_DRIVER_SCHEDULING_H

#include "Driver/StepTracer.h"
#include "Tuning/TunedFile.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace heddle {

/// A module to schedule, and its chip.
struct Payload {
  Source source;
  const Chip *chip;
  StepHooks hooks;
  /// A candidate of `tune`, and whether to leave all other layers unscheduled.
  struct Trial {
    const TunedEntry *entry = nullptr;
    bool isAlone = false;
  } trial;

  /// Reads `path`, and records the target on it.
  static llvm::Expected<Payload> read(Workspace &workspace,
                                      const CompileOptions &options,
                                      llvm::StringRef path);
  /// The same, for a file whose contents have been read.
  static llvm::Expected<Payload> parse(Workspace &workspace,
                                       const CompileOptions &options,
                                       const SourceText &text);

  mlir::ModuleOp getModule() const { return *source.payload; }
  /// Whether the options or the payload give one.
  bool hasSchedule(const CompileOptions &options) const;
  /// "auto", the default, or a name in the catalogue; empty for a schedule in a
  /// file or in the payload.
  llvm::StringRef getCatalogName(const CompileOptions &options) const;
  /// Such a schedule, and what it is called.
  llvm::Expected<std::pair<Schedule, std::string>>
  linkOwn(Workspace &workspace, const CompileOptions &options) const;
  /// Applies that schedule, if there is one.
  llvm::Error schedule(Workspace &workspace, const CompileOptions &options);
};

} // namespace heddle

#endif // HEDDLE_DRIVER_SCHEDULING_H
