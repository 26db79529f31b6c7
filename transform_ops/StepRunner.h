//===- StepRunner.h - From a transform op to a step -------------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORM_OPS_STEPRUNNER_H
#define HEDDLE_TRANSFORM_OPS_STEPRUNNER_H

#include "Support/Rewrite.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace heddle {

/// Reads a transform op's operands, plans its step on each target, and applies
/// the plans only if all were accepted. After the first problem, the remaining
/// calls do nothing, and `finish` reports it.
class StepRunner {
public:
  StepRunner(mlir::Operation *op, mlir::transform::TransformRewriter &rewriter,
             mlir::transform::TransformResults &results,
             mlir::transform::TransformState &state)
      : op(op), rewriter(rewriter), results(results), state(state) {}

  /// Calls `plan` once. If a param holds a number for each target, it calls it
  /// for each instead, and the other methods then see that target and number.
  void takeTurns(llvm::function_ref<void()> plan);
  bool isTakingTurns() const { return turn.has_value(); }

  std::optional<int64_t> getNumber(mlir::Value param,
                                   std::optional<uint64_t> constant);
  /// Returns `most` numbers, of which those after the first `least` may be
  /// missing.
  llvm::SmallVector<std::optional<int64_t>>
  getNumbers(mlir::ValueRange params, llvm::ArrayRef<int64_t> constants,
             size_t least, size_t most);

  /// The payload of the op's first operand.
  llvm::SmallVector<mlir::Operation *> getTargets() const;
  /// That of any `handle`, whoever's turn it is.
  llvm::SmallVector<mlir::Operation *> getPayload(mlir::Value handle) const;
  /// The ops at or inside the targets that match. Unless `what` is empty, a
  /// target that holds none is refused as having no `what`.
  llvm::SmallVector<mlir::Operation *>
  find(llvm::function_ref<bool(mlir::Operation *)> matches,
       llvm::StringRef what);
  /// Lets `find` return the ops of kernels that expand_roles has changed, which
  /// it otherwise refuses.
  void takeRoles() { takesRoles = true; }

  void plan(llvm::function_ref<PlannedRewrite()> makePlan);
  void planEach(llvm::ArrayRef<mlir::Operation *> targets,
                llvm::function_ref<PlannedRewrite(mlir::Operation *)> makePlan);
  /// Has the op return what its target's handle holds after the step.
  void returnTargets() { returnsTargets = true; }

  /// Adds to what an op whose result is a param returns.
  void returnNumber(llvm::Expected<int64_t> number);

  /// Settles a change that was made so that the step could be planned: `keep`
  /// runs before the rewrites, or else `undo` if the step refuses.
  void settle(Rewrite keep, std::function<void()> undo);

  void fail(llvm::Error error);

  /// Applies the plans, and binds the op's result to what they return.
  mlir::DiagnosedSilenceableFailure finish();

private:
  mlir::Operation *op;
  mlir::transform::TransformRewriter &rewriter;
  mlir::transform::TransformResults &results;
  mlir::transform::TransformState &state;
  std::vector<Rewrite> rewrites;
  std::vector<std::function<void()>> undos;
  /// The target whose turn it is, of `turns`.
  std::optional<size_t> turn;
  size_t turns = 0;
  bool returnsTargets = false, takesRoles = false;
  llvm::SmallVector<mlir::Attribute> returnedNumbers;
  std::optional<mlir::Diagnostic> problem;
};

} // namespace heddle

#endif // HEDDLE_TRANSFORM_OPS_STEPRUNNER_H
