//===- StepRunner.cpp - From a transform op to a step ---------------------===//

#include "transform_ops/StepRunner.h"

#include "Support/Refusal.h"
#include "Support/StepGuard.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

namespace {
/// Keeps handles alive across a step. Upstream's listener guesses at an op's
/// replacement from its values, and fails if the op's name changes; our steps
/// name the successor instead.
class HandleTracker : public RewriterBase::Listener {
public:
  explicit HandleTracker(transform::TransformRewriter &rewriter)
      : rewriter(rewriter) {}

  using Listener::notifyOperationReplaced;
  void notifyOperationReplaced(Operation *op, Operation *successor) override {
    // This fails only if there is no handle to `op`.
    (void)rewriter.notifyPayloadOperationReplaced(op, successor);
  }
  void notifyOperationErased(Operation *op) override {
    cast<Listener>(rewriter.getListener())->notifyOperationErased(op);
  }

private:
  transform::TransformRewriter &rewriter;
};
} // namespace

void StepRunner::fail(llvm::Error error) {
  Diagnostic diagnostic = toDiagnostic(std::move(error), op->getLoc());
  if (!problem)
    problem = std::move(diagnostic);
}

static bool isParam(Value value) {
  return isa<transform::TransformParamTypeInterface>(value.getType());
}

void StepRunner::takeTurns(function_ref<void()> plan) {
  bool hasEmptyParam = false;
  for (Value param : llvm::make_filter_range(op->getOperands(), isParam)) {
    turns = std::max(turns, state.getParams(param).size());
    hasEmptyParam |= state.getParams(param).empty();
  }
  // A query of an empty handle gives no numbers, for no targets.
  if (hasEmptyParam && turns < 2 &&
      (isParam(op->getOperand(0)) || getTargets().empty()))
    return;
  if (turns < 2)
    return plan();
  if (!isParam(op->getOperand(0))) {
    SmallVector<Operation *> targets = getTargets();
    if (targets.size() != turns)
      return fail(refuse(
          op, formatv("a param holds {0} numbers and the target {1} ops, but a "
                      "param must hold one integer, or one for each target",
                      turns, targets.size())));
    // Two turns must not plan to change one op.
    llvm::SmallPtrSet<Operation *, 8> all(llvm::from_range, targets);
    for (Operation *target : targets)
      for (Operation *outer = target; (outer = outer->getParentOp());)
        if (all.contains(outer))
          return fail(refuse(target, "this target is inside another, so the "
                                     "two cannot have numbers of their own"));
  }
  for (size_t index : llvm::seq(turns)) {
    turn = index;
    plan();
  }
  turn.reset();
}

std::optional<int64_t> StepRunner::getNumber(Value param,
                                             std::optional<uint64_t> constant) {
  if (!param)
    return constant;
  ArrayRef<Attribute> values = state.getParams(param);
  if (turn && values.size() == turns)
    values = values.slice(*turn, 1);
  auto number =
      values.size() == 1 ? dyn_cast<IntegerAttr>(values.front()) : nullptr;
  bool isUnsigned =
      number && (isa<BoolAttr>(number) || number.getType().isUnsignedInteger());
  if (!number || !(isUnsigned ? number.getValue().isIntN(63)
                              : number.getValue().isSignedIntN(64))) {
    fail(refuse(param.getLoc(),
                "this param must hold one integer, or one for each target"));
    return std::nullopt;
  }
  return isUnsigned ? static_cast<int64_t>(number.getValue().getZExtValue())
                    : number.getValue().getSExtValue();
}

SmallVector<std::optional<int64_t>>
StepRunner::getNumbers(ValueRange params, ArrayRef<int64_t> constants,
                       size_t least, size_t most) {
  SmallVector<std::optional<int64_t>> numbers;
  auto param = params.begin();
  for (int64_t constant : constants)
    numbers.push_back(ShapedType::isDynamic(constant) && param != params.end()
                          ? getNumber(*param++, std::nullopt)
                          : constant);
  if (numbers.size() < least || numbers.size() > most)
    fail(refuse(op,
                formatv("{0} tile sizes were given; this step takes {1}{2}",
                        numbers.size(), least,
                        least == most ? "" : formatv(" or {0}", most).str())));
  numbers.resize(most);
  return numbers;
}

SmallVector<Operation *> StepRunner::getPayload(Value handle) const {
  return llvm::SetVector<Operation *, SmallVector<Operation *>>(
             llvm::from_range, state.getPayloadOps(handle))
      .takeVector();
}

SmallVector<Operation *> StepRunner::getTargets() const {
  SmallVector<Operation *> targets = getPayload(op->getOperand(0));
  return turn ? SmallVector{targets[*turn]} : targets;
}

SmallVector<Operation *>
StepRunner::find(function_ref<bool(Operation *)> matches, StringRef what) {
  llvm::SetVector<Operation *> found;
  for (Operation *target : getTargets()) {
    bool any = false;
    target->walk([&](Operation *inner) {
      if (matches(inner)) {
        found.insert(inner);
        any = true;
      }
    });
    if (!any && !what.empty())
      fail(refuse(target,
                  formatv("this '{0}' holds no {1}", target->getName(), what)));
  }
  DenseSet<Operation *> asked;
  for (Operation *inner : found)
    for (; inner && !takesRoles && asked.insert(inner).second;
         inner = inner->getParentOp())
      if (auto *guard = dyn_cast_if_present<StepGuard>(inner->getDialect()))
        if (llvm::Error error = guard->checkIsOpen(inner))
          fail(std::move(error));
  return llvm::to_vector(found);
}

void StepRunner::plan(function_ref<PlannedRewrite()> makePlan) {
  if (problem)
    return;
  if (PlannedRewrite planned = makePlan())
    rewrites.push_back(std::move(*planned));
  else
    fail(planned.takeError());
}

void StepRunner::planEach(ArrayRef<Operation *> targets,
                          function_ref<PlannedRewrite(Operation *)> makePlan) {
  for (Operation *target : targets)
    plan([&] { return makePlan(target); });
}

void StepRunner::settle(Rewrite keep, std::function<void()> undo) {
  rewrites.insert(rewrites.begin() + std::ssize(undos), std::move(keep));
  undos.push_back(std::move(undo));
}

void StepRunner::returnNumber(llvm::Expected<int64_t> number) {
  if (number)
    returnedNumbers.push_back(rewriter.getI64IntegerAttr(*number));
  else
    fail(number.takeError());
}

DiagnosedSilenceableFailure StepRunner::finish() {
  if (problem) {
    for (auto &undo : llvm::reverse(undos))
      undo();
    problem->attachNote(op->getLoc())
        << "refused by " << op->getName().stripDialect();
    results.setRemainingToEmpty(cast<transform::TransformOpInterface>(op));
    return DiagnosedSilenceableFailure::silenceableFailure(std::move(*problem));
  }
  HandleTracker tracker(rewriter);
  IRRewriter tracked(op->getContext(), &tracker);
  SmallVector<Operation *> made;
  for (Rewrite &rewrite : rewrites)
    llvm::append_range(made, rewrite(tracked));
  if (returnsTargets)
    made = getTargets();
  if (op->getNumResults() && isParam(op->getResult(0)))
    results.setParams(op->getOpResult(0), returnedNumbers);
  else if (op->getNumResults())
    results.set(op->getOpResult(0), made);
  return DiagnosedSilenceableFailure::success();
}
