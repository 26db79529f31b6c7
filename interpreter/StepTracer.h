//===- StepTracer.h - Runs a schedule a step at a time ----------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_STEPTRACER_H
#define HEDDLE_INTERPRETER_STEPTRACER_H

#include "interpreter/Workspace.h"

#include <chrono>

namespace heddle {

/// Gets a step's name and place, once the payload that it left has been
/// checked.
using StepCallback = llvm::function_ref<void(llvm::StringRef, mlir::Location)>;

/// Verifies the payload after each step, says where a failure came from, and
/// does what the debugging flags ask. A step is an op that may change the
/// payload.
class StepTracer {
public:
  static std::vector<Flag> getFlags();
  static llvm::Expected<StepTracer> create(mlir::ModuleOp payload,
                                           const Arguments &arguments,
                                           StepCallback afterStep);

  llvm::Error run(Schedule &schedule, mlir::Operation *root);

  /// Whether --stop-after has been reached.
  bool hasStopped() const { return steps >= lastStep; }

private:
  using Clock = std::chrono::steady_clock;

  StepTracer(mlir::ModuleOp payload, const Arguments &arguments,
             StepCallback afterStep)
      : payload(payload), arguments(arguments), afterStep(afterStep) {}

  void begin(mlir::Operation *step, llvm::ArrayRef<mlir::Operation *> targets);
  mlir::LogicalResult end(mlir::Operation *step);
  mlir::LogicalResult verifyChanges();
  void explain(mlir::Diagnostic &error) const;
  /// `step`, the op that called its sequence, and so on.
  llvm::SmallVector<mlir::Operation *>
  getCallChain(mlir::Operation *step) const;
  bool isTentative(mlir::Operation *step) const;

  mlir::ModuleOp payload;
  const Arguments &arguments;
  StepCallback afterStep;
  uint64_t steps = 0, lastStep = UINT64_MAX;

  /// The op that began last, and the name and place of its first target.
  mlir::Operation *current = nullptr;
  std::optional<std::pair<mlir::OperationName, mlir::Location>> target;
  /// The functions that hold its targets, unless it may change anything.
  llvm::SmallVector<mlir::StringAttr> functions;
  bool mayChangeAll = false;
  /// For each sequence, the op that called it last.
  llvm::DenseMap<mlir::Attribute, mlir::Operation *> callers;
  Clock::time_point start;
  std::string lastText;
};

} // namespace heddle

#endif // HEDDLE_INTERPRETER_STEPTRACER_H
