//===- Recorder.h - Following a schedule step by step -----------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_EXPLAIN_RECORDER_H
#define HEDDLE_INTERPRETER_EXPLAIN_RECORDER_H

#include "Driver/Estimating.h"
#include "Driver/Scheduling.h"
#include "Driver/Simulation.h"

#include "Catalog/Knobs.h"
#include "CodeGen/Resources.h"

#include "llvm/Support/JSON.h"

namespace heddle {

struct ExplainedStep {
  /// The op's name, or "payload" for the state before any.
  std::string name;
  /// The op, then the includes that led to it.
  llvm::SmallVector<mlir::FileLineColLoc> places;
  std::string diff;
  std::vector<std::string> remarks;
  /// Absent if this state could not be simulated; `obstacle` then says why.
  std::optional<sim::Verdict> verdict;
  std::string obstacle;
  /// Whether its handle was empty.
  bool isIdle = false;

  bool isWrong() const { return verdict && verdict->isWrong(); }
  /// Whether it has a verdict, and one that is not inconclusive.
  bool isChecked() const { return verdict && (verdict->isOk() || isWrong()); }
  /// Null until something is launched.
  const sim::Report *getCounts() const {
    return verdict && verdict->report.launches ? &verdict->report : nullptr;
  }
};

struct Explanation {
  const Chip *chip;
  std::vector<ExplainedStep> steps;
  /// What ended the schedule early; empty if nothing did.
  std::string failure;
  std::vector<std::string> notes;
  std::vector<Knob> knobs;
  std::vector<Resources> kernels;
  /// Of the final program, if that launches anything and is not wrong.
  std::optional<sim::Estimate> estimate;
  llvm::json::Array pictures;
};

/// Schedules `payload`, and simulates it after each step. A step that fails is
/// reported, and ends the explanation; any other problem is an error.
llvm::Expected<Explanation> recordSteps(Workspace &workspace,
                                        const CompileOptions &options,
                                        Payload &payload,
                                        const CheckOptions &check);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_EXPLAIN_RECORDER_H
