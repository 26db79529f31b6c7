//===- QueryOps.cpp - The ops that change no payload ----------------------===//

#include "Analysis/Contraction.h"
#include "Linalg/Kinds.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "mlir/IR/Verifier.h"
#include "transform_ops/Finders.h"
#include "transform_ops/HeddleOps.h"
#include "transform_ops/StepRunner.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::ops;
using transform::TransformResults;
using transform::TransformRewriter;
using transform::TransformState;
using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

template <typename T>
using Table = std::initializer_list<std::pair<StringRef, T>>;

template <typename T>
static llvm::Expected<T> lookup(Operation *op, StringRef key, Table<T> table) {
  for (const auto &[name, value] : table)
    if (name == key)
      return value;
  return refuse(op, "'" + key + "' is not one of " +
                        llvm::join(llvm::make_first_range(table), ", "));
}

static llvm::Expected<int64_t> readChip(TargetInfoOp op,
                                        ArrayRef<Operation *> targets) {
  if (targets.empty())
    return refuse(op, "this handle is empty, so it has no target");
  llvm::Expected<const Chip &> chip = heddle::getTarget(targets.front());
  if (!chip)
    return chip.takeError();
  for (Operation *other : targets.drop_front()) {
    llvm::Expected<const Chip &> own = heddle::getTarget(other);
    if (!own)
      return own.takeError();
    if (&*own != &*chip)
      return refuse(other, "this op is for " + own->name +
                               ", and the handle's first is for " + chip->name);
  }
  return lookup<int64_t>(op, op.getKey(),
                         {{"wave_size", chip->lanesPerWarp},
                          {"shared_bytes", chip->sharedBytesPerBlock},
                          {"registers", chip->registersPerThread},
                          {"multiprocessors", chip->multiprocessors},
                          {"sm_version", chip->smVersion}});
}

void TargetInfoOp::plan(StepRunner &runner) {
  runner.returnNumber(readChip(*this, runner.getTargets()));
}

static llvm::Expected<int64_t> readProblem(ProblemInfoOp op,
                                           linalg::LinalgOp product) {
  // Only M, N and K need a single loop each.
  bool needsRoles = op.getKey().size() == 1;
  llvm::Expected<LoopRoles> roles =
      needsRoles ? getLoopRoles(product) : LoopRoles();
  if (!roles)
    return roles.takeError();
  auto getSize = [&](int loop) {
    return loop < 0 ? 1 : product.getStaticLoopRanges()[loop];
  };
  auto getSteps = [&](utils::IteratorType kind) {
    return countSteps(product, kind).value_or(ShapedType::kDynamic);
  };
  auto getBits = [&](Value operand) -> int64_t {
    Type type = getElementTypeOrSelf(operand);
    return type.isIntOrFloat() ? type.getIntOrFloatBitWidth()
                               : 8 * getByteWidth(type);
  };
  if (llvm::Error error = checkTileForm(product, LoopForm::Linear))
    return error;
  MutableArrayRef<OpOperand> operands = product->getOpOperands();
  OpOperand &largest =
      *std::ranges::max_element(operands, {}, [&](OpOperand &operand) {
        return product.getRank(&operand);
      });
  return lookup<int64_t>(
      op, op.getKey(),
      {{"m", getSize(roles->row)},
       {"n", getSize(roles->col)},
       {"k", getSize(roles->depth)},
       {"input_bits", getBits(product->getOperand(0))},
       {"accumulator_bits", getBits(product.getDpsInits()[0])},
       {"outputs", getSteps(utils::IteratorType::parallel)},
       {"terms", getSteps(utils::IteratorType::reduction)},
       {"term_bits", getBits(largest.get())}});
}

static llvm::Expected<int64_t> readSoftmax(ProblemInfoOp op,
                                           linalg::SoftmaxOp softmax) {
  ArrayRef<int64_t> shape = softmax.getInputOperandType().getShape();
  SaturatedInteger rows = SaturatedInteger::wrap(1);
  for (auto [dim, size] : llvm::enumerate(shape))
    rows = dim == softmax.getDimension() ? rows
                                         : rows * SaturatedInteger::wrap(size);
  return lookup<int64_t>(op, op.getKey(),
                         {{"outputs", rows.asInteger()},
                          {"terms", shape[softmax.getDimension()]}});
}

static llvm::Expected<int64_t> ifDynamic(ProblemInfoOp op, Operation *product,
                                         llvm::Expected<int64_t> number) {
  if (!number || ShapedType::isStatic(*number))
    return number;
  if (op.getIfDynamic())
    return *op.getIfDynamic();
  return refuse(product,
                "this product's " + op.getKey() + " is known only at launch",
                {"give problem_info {if_dynamic = N}"});
}

void ProblemInfoOp::plan(StepRunner &runner) {
  SmallVector<Operation *> ops = runner.getTargets();
  if (!llvm::all_of(ops, llvm::IsaPred<linalg::LinalgOp, linalg::SoftmaxOp>))
    ops = findContractions(runner, "linalg contraction");
  for (Operation *product : ops)
    runner.returnNumber(
        ifDynamic(*this, product,
                  isa<linalg::SoftmaxOp>(product)
                      ? readSoftmax(*this, cast<linalg::SoftmaxOp>(product))
                      : readProblem(*this, cast<linalg::LinalgOp>(product))));
}

/// The power of `base` next to `number`, and at least 1.
static std::optional<int64_t> roundToPower(int64_t number, int64_t base,
                                           bool up) {
  std::optional<int64_t> power =
      base > 1 ? std::optional<int64_t>(1) : std::nullopt;
  while (power && (up ? *power < number : *power <= number / base))
    power = llvm::checkedMul(*power, base);
  return power;
}

static llvm::Expected<int64_t> fold(ComputeOp op,
                                    ArrayRef<std::optional<int64_t>> numbers) {
  using Number = std::optional<int64_t>;
  Number result = numbers.front().value_or(0);
  for (Number next : numbers.drop_front()) {
    int64_t a = *result, b = next.value_or(1);
    bool divides = b != 0 && (a != INT64_MIN || b != -1);
    Number quotient = divides ? llvm::divideFloorSigned(a, b) : Number();
    if (llvm::Error error =
            lookup<Number>(
                op, op.getFunction(),
                {{"add", llvm::checkedAdd(a, b)},
                 {"sub", llvm::checkedSub(a, b)},
                 {"mul", llvm::checkedMul(a, b)},
                 {"div", quotient},
                 {"ceildiv", divides ? llvm::divideCeilSigned(a, b) : Number()},
                 {"rem",
                  divides ? a % b + (*quotient < a / b ? b : 0) : Number()},
                 {"min", std::min(a, b)},
                 {"max", std::max(a, b)},
                 {"floor_power", roundToPower(a, b, /*up=*/false)},
                 {"ceil_power", roundToPower(a, b, /*up=*/true)}})
                .moveInto(result))
      return error;
    if (!result)
      return refuse(op,
                    llvm::formatv("{0} of {1} and {2} {3}", op.getFunction(), a,
                                  b, b ? "overflows" : "divides by zero"));
  }
  return *result;
}

void ComputeOp::plan(StepRunner &runner) {
  size_t count = getStaticNumbers().size();
  if (count < 2)
    runner.fail(refuse(getLoc(), "compute takes two numbers or more"));
  else
    runner.returnNumber(
        fold(*this, runner.getNumbers(getNumbers(), getStaticNumbers(), count,
                                      count)));
}

void ComputeOp::getEffects(Effects &effects) {
  transform::onlyReadsHandle(getNumbersMutable(), effects);
  transform::producesHandle(getOperation()->getOpResults(), effects);
}

DiagnosedSilenceableFailure BeginStepOp::apply(TransformRewriter &,
                                               TransformResults &,
                                               TransformState &state) {
  auto *observer = state.getExtension<StepObserver>();
  SmallVector<Operation *> targets;
  if (getTarget())
    llvm::append_range(targets, state.getPayloadOps(getTarget()));
  if (observer)
    observer->begin(getOperation()->getNextNode(), targets);
  return DiagnosedSilenceableFailure::success();
}

void BeginStepOp::getEffects(Effects &effects) {
  transform::onlyReadsHandle(getOperation()->getOpOperands(), effects);
  transform::onlyReadsPayload(effects);
}

DiagnosedSilenceableFailure CheckPayloadOp::apply(TransformRewriter &,
                                                  TransformResults &,
                                                  TransformState &state) {
  if (auto *observer = state.getExtension<StepObserver>())
    return succeeded(observer->end(getOperation()->getPrevNode()))
               ? DiagnosedSilenceableFailure::success()
               : DiagnosedSilenceableFailure::definiteFailure();
  if (failed(mlir::verify(state.getTopLevel())))
    return emitDefiniteFailure() << getStep() << " left invalid IR";
  return DiagnosedSilenceableFailure::success();
}

void CheckPayloadOp::getEffects(Effects &effects) {
  // It only reads, but an op that only reads and has no result counts as dead.
  transform::modifiesPayload(effects);
}
