//===- StepTracer.cpp - Runs a schedule a step at a time ------------------===//

#include "Driver/StepTracer.h"
#include "Support/Diff.h"
#include "Support/Refusal.h"
#include "mlir/IR/Verifier.h"
#include "transform_ops/HeddleOps.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using transform::NamedSequenceOp;

static std::string toText(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module << "\n";
  return text;
}

/// Whether `op` changes the payload itself, and not through steps that it
/// holds.
static bool isStep(Operation *op) {
  if (isa<transform::AlternativesOp>(op))
    return true;
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  if (!effects || isa<transform::IncludeOp, transform::ForeachMatchOp,
                      transform::MatchOpInterface>(op))
    return false;
  for (Region &region : op->getRegions())
    if (!region.getOps<transform::TransformOpInterface>().empty() ||
        isa<transform::SequenceOp, transform::ForeachOp>(op))
      return false;
  SmallVector<MemoryEffects::EffectInstance> onPayload;
  effects.getEffectsOnResource(transform::PayloadIRResource::get(), onPayload);
  return llvm::any_of(onPayload, [](const auto &effect) {
    return isa<MemoryEffects::Write>(effect.getEffect());
  });
}

static void instrument(ModuleOp schedule) {
  SmallVector<std::pair<Operation *, bool>> ops;
  schedule.walk([&](transform::TransformOpInterface op) {
    if (!isa<NamedSequenceOp, ops::BeginStepOp, ops::CheckPayloadOp>(*op) &&
        !op->getParentOp()->getName().getStringRef().starts_with(
            "transform.match.") &&
        op->getParentOp()->getName().getStringRef() !=
            "transform.with_pdl_patterns")
      ops.emplace_back(op, isStep(op));
  });
  for (auto [op, changes] : ops) {
    OpBuilder builder(op);
    bool hasTarget =
        op->getNumOperands() && isa<transform::TransformHandleTypeInterface>(
                                    op->getOperand(0).getType());
    ops::BeginStepOp::create(builder, op->getLoc(),
                             hasTarget ? op->getOperand(0) : Value());
    builder.setInsertionPointAfter(op);
    if (changes)
      ops::CheckPayloadOp::create(builder, op->getLoc(),
                                  op->getName().getStringRef());
  }
}

SmallVector<Operation *> StepTracer::getCallChain(Operation *step) const {
  SmallVector<Operation *> chain;
  // There are no cycles, so the callers end.
  for (; step; step = callers.lookup(
                   step->getParentOfType<NamedSequenceOp>().getSymNameAttr()))
    chain.push_back(step);
  return chain;
}

/// transform.alternatives works on a copy, which it may yet throw away.
bool StepTracer::isTentative(Operation *step) const {
  return llvm::any_of(getCallChain(step), [](Operation *op) {
    return op->getParentOfType<transform::AlternativesOp>() != nullptr;
  });
}

void StepTracer::begin(Operation *step, ArrayRef<Operation *> targets) {
  constexpr size_t kMaxFunctions = 8;
  current = step;
  target.reset();
  if (!targets.empty())
    target.emplace(targets.front()->getName(), targets.front()->getLoc());
  if (isa<SymbolUserOpInterface, transform::IncludeOp>(step))
    step->getAttrDictionary().walk(
        [&](FlatSymbolRefAttr name) { callers[name.getAttr()] = step; });
  functions.clear();
  mayChangeAll = !step->getPrevNode()->getNumOperands();
  for (Operation *op : targets) {
    auto function = dyn_cast_if_present<FunctionOpInterface>(
        payload.getBody()->findAncestorOpInBlock(*op));
    if (!function || functions.size() > kMaxFunctions) {
      mayChangeAll = true;
      break;
    }
    if (!llvm::is_contained(functions, function.getNameAttr()))
      functions.push_back(function.getNameAttr());
  }
  if (!isTentative(step))
    start = Clock::now();
}

/// Assertions are off in most builds of MLIR, so invalid IR must be caught
/// before the next step trips over it. Checking only what a step was given
/// keeps a schedule that visits each function linear.
LogicalResult StepTracer::verifyChanges() {
  if (mayChangeAll)
    return verify(payload);
  for (StringAttr name : functions) {
    Operation *function = payload.lookupSymbol(name);
    if (failed(verify(function ? function : payload)))
      return failure();
  }
  return success();
}

LogicalResult StepTracer::end(Operation *step) {
  std::chrono::duration<double, std::milli> time = Clock::now() - start;
  if (isa_and_present<transform::AlternativesOp>(step)) {
    current = step;
    target.reset();
    mayChangeAll = true;
  }
  // A check that the user wrote follows no step of ours.
  if (step != current || isTentative(step))
    return verify(payload);
  // The catalogue's sequences have steps for every kind of op that might be
  // left.
  if (!target && step->getNumOperands() && getCallChain(step).size() > 1)
    return success();
  StringRef name = step->getName().getStringRef();
  if (failed(verifyChanges()))
    return emitError(step->getLoc()) << name << " left invalid IR";
  ++steps;
  const TraceOptions &trace = options.trace;
  if (trace.printsIr || trace.printsDiffs || trace.printsTimes) {
    std::string lines = llvm::formatv("// step {0}: {1} at {2}", steps, name,
                                      describe(step->getLoc()));
    if (trace.printsTimes)
      lines += llvm::formatv(", {0:f2} ms", time.count());
    std::string text =
        trace.printsIr || trace.printsDiffs ? toText(payload) : "";
    workspace.inform(lines + "\n" + (trace.printsIr ? text : "") +
                     (trace.printsDiffs ? getIrDiff(lastText, text) : ""));
    lastText = std::move(text);
  }
  if (hooks.after)
    hooks.after(getCallChain(step));
  return failure(hasStopped());
}

void StepTracer::explain(Diagnostic &error) const {
  auto isNew = [&](Location place) {
    return error.getLocation() != place &&
           llvm::none_of(error.getNotes(), [&](const Diagnostic &note) {
             return note.getLocation() == place;
           });
  };
  // foreach_match goes on matching after an action fails, and reports later.
  SmallVector<Operation *> calls = getCallChain(current);
  ArrayRef<Operation *> chain = calls;
  if (auto *late = llvm::find_if(calls,
                                 [&](Operation *op) {
                                   return isa<transform::ForeachMatchOp>(op) &&
                                          op->getLoc() == error.getLocation();
                                 });
      late != calls.end())
    chain = ArrayRef(late, calls.end());
  if (isNew(chain.front()->getLoc()))
    error.attachNote(current->getLoc())
        << "in this step, " << current->getName().getStringRef();
  for (auto [callee, caller] : llvm::zip(chain, chain.drop_front()))
    error.attachNote(caller->getLoc())
        << "in @" << callee->getParentOfType<NamedSequenceOp>().getSymName()
        << ", included from here";
  if (target && chain.front() == current && isNew(target->second))
    error.attachNote(target->second)
        << "the step's target is this '" << target->first.getStringRef() << "'";
}

/// Each argument of `entry` after the first holds the ops that its type names.
static Error bindArguments(transform::NamedSequenceOp entry, Operation *root,
                           RaggedArray<transform::MappedValue> &bound) {
  if (!entry.getNumArguments())
    return refuse(entry,
                  "the entry of a schedule takes a handle to the payload");
  for (Type type : entry.getArgumentTypes().drop_front()) {
    auto named = dyn_cast<transform::OperationType>(type);
    if (!named)
      return refuse(
          entry,
          llvm::formatv("nothing can be passed to this entry's {0}", type),
          {"an argument after the first gets the ops that its type names, as "
           "in !transform.op<\"linalg.matmul\">"});
    SmallVector<Operation *> ops;
    root->walk([&](Operation *op) {
      if (op->getName().getStringRef() == named.getOperationName())
        ops.push_back(op);
    });
    bound.push_back(ops);
  }
  return Error::success();
}

Error StepTracer::run(Schedule &schedule, Operation *root) {
  RaggedArray<transform::MappedValue> bound;
  if (Error error = bindArguments(schedule.entry, root, bound))
    return error;
  if (hasStopped())
    return Error::success();
  instrument(*schedule.module);
  current = nullptr;
  callers.clear();
  if (options.trace.printsDiffs)
    lastText = toText(payload);
  ScopedDiagnosticHandler explainer(
      payload.getContext(), [&](Diagnostic &diagnostic) {
        if (current && diagnostic.getSeverity() == DiagnosticSeverity::Error &&
            !options.verifiesDiagnostics)
          explain(diagnostic);
        return failure();
      });
  const transform::TransformState *running = nullptr;
  auto onBegin = [&](Operation *step, ArrayRef<Operation *> targets) {
    if (hooks.before && !isTentative(step))
      hooks.before(step, *running);
    begin(step, targets);
  };
  auto onEnd = [&](Operation *step) { return end(step); };
  transform::TransformOptions checks;
  checks.enableExpensiveChecks(options.trace.checksHandles);
  LogicalResult result = transform::applyTransforms(
      root, schedule.entry, bound, checks, /*enforceToplevelTransformOp=*/false,
      [&](transform::TransformState &state) {
        running = &state;
        state.addExtension<StepObserver>(onBegin, onEnd);
      });
  return failed(result) && !hasStopped() ? llvm::make_error<ReportedError>()
                                         : Error::success();
}
