//===- StepTracer.h - Runs a schedule a step at a time ----------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_STEPTRACER_H
#define HEDDLE_DRIVER_STEPTRACER_H

#include "Driver/Workspace.h"

#include <chrono>

namespace heddle {

/// Hears of each step of a schedule. Either may be null.
struct StepHooks {
  /// Gets the op that is about to run, and what its operands hold.
  llvm::function_ref<void(mlir::Operation *,
                          const mlir::transform::TransformState &)>
      before;
  /// Gets the step, then the includes that led to it, once the payload that it
  /// left has been checked.
  llvm::function_ref<void(llvm::ArrayRef<mlir::Operation *>)> after;
};

/// Verifies the payload after each step, says where a failure came from, and
/// does what the trace options ask. A step is an op that may change the
/// payload.
class StepTracer {
public:
  StepTracer(Workspace &workspace, mlir::ModuleOp payload,
             const CompileOptions &options, StepHooks hooks)
      : workspace(workspace), payload(payload), options(options), hooks(hooks) {
  }

  llvm::Error run(Schedule &schedule, mlir::Operation *root);

  /// Whether `stopAfter` has been reached.
  bool hasStopped() const {
    return steps >= options.trace.stopAfter.value_or(UINT64_MAX);
  }

private:
  using Clock = std::chrono::steady_clock;

  void begin(mlir::Operation *step, llvm::ArrayRef<mlir::Operation *> targets);
  mlir::LogicalResult end(mlir::Operation *step);
  mlir::LogicalResult verifyChanges();
  void explain(mlir::Diagnostic &error) const;
  /// `step`, the op that called its sequence, and so on.
  llvm::SmallVector<mlir::Operation *>
  getCallChain(mlir::Operation *step) const;
  bool isTentative(mlir::Operation *step) const;

  Workspace &workspace;
  mlir::ModuleOp payload;
  const CompileOptions &options;
  StepHooks hooks;
  uint64_t steps = 0;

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

#endif // HEDDLE_DRIVER_STEPTRACER_H
