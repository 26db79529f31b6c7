//===- ExpandSubgroupOps.cpp - Reductions and moves among lanes -----------===//

#include "CodeGen/ExpandOps.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Threads/HandWritten/ThreadScope.h"
#include "Threads/HandWritten/Variables.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;

namespace {

class LaneBuilder : public ImplicitLocOpBuilder {
public:
  LaneBuilder(Operation *op, const Chip &chip)
      : ImplicitLocOpBuilder(op->getLoc(), op), lanes(chip.lanesPerWarp) {}

  /// Each returns the values that stand for the op's results, or none to keep
  /// it.
  SmallVector<Value> expand(gpu::SubgroupSizeOp) { return {getIndex(lanes)}; }
  SmallVector<Value> expand(gpu::NumSubgroupsOp) { return {countWarps()}; }
  SmallVector<Value> expand(gpu::SubgroupIdOp) { return {getWarp()}; }
  SmallVector<Value> expand(gpu::ShuffleOp op) {
    return shuffle(op.getValue(), op.getOffset(), op.getWidth(), op.getMode());
  }
  SmallVector<Value> expand(gpu::RotateOp op);
  SmallVector<Value> expand(gpu::SubgroupBroadcastOp op);
  SmallVector<Value> expand(gpu::SubgroupReduceOp op);
  SmallVector<Value> expand(gpu::AllReduceOp op);
  SmallVector<Value> expand(gpu::SubgroupMmaElementwiseOp op);

private:
  using Combine = function_ref<Value(Value, Value)>;
  Value getIndex(int64_t number) {
    return arith::ConstantIndexOp::create(*this, number);
  }
  Value getI32(int64_t number) {
    return arith::ConstantIntOp::create(*this, number, 32);
  }
  Value countThreads();
  Value countWarps() {
    return arith::CeilDivUIOp::create(*this, countThreads(), getIndex(lanes));
  }
  Value getWarp();
  /// The lanes that the warp has, which for a block's last may be fewer than
  /// all.
  Value countLanes();
  SmallVector<Value> shuffle(Value value, Value offset, Value width,
                             gpu::ShuffleMode mode);
  Value reduceToFirstLane(Value value, Value width, Combine combine);

  int64_t lanes;
};

} // namespace

Value LaneBuilder::countThreads() {
  Value threads = gpu::BlockDimOp::create(*this, gpu::Dimension::x);
  for (gpu::Dimension dim : {gpu::Dimension::y, gpu::Dimension::z})
    threads = arith::MulIOp::create(*this, threads,
                                    gpu::BlockDimOp::create(*this, dim));
  return threads;
}

Value LaneBuilder::getWarp() {
  return arith::DivUIOp::create(*this, emitThreadNumber(*this),
                                getIndex(lanes));
}

Value LaneBuilder::countLanes() {
  Value left = arith::SubIOp::create(
      *this, countThreads(),
      arith::MulIOp::create(*this, getWarp(), getIndex(lanes)));
  return arith::IndexCastOp::create(
      *this, getI32Type(),
      arith::MinUIOp::create(*this, left, getIndex(lanes)));
}

/// Upstream shuffles only scalars of 32 or 64 bits.
SmallVector<Value> LaneBuilder::shuffle(Value value, Value offset, Value width,
                                        gpu::ShuffleMode mode) {
  Type type = value.getType();
  SmallVector<Value> moved;
  if (isa<VectorType>(type)) {
    SmallVector<Value> elements;
    for (Value element :
         vector::ToElementsOp::create(*this, value).getResults())
      elements.push_back(
          (moved = shuffle(element, offset, width, mode)).front());
    return {vector::FromElementsOp::create(*this, type, elements),
            moved.back()};
  }
  if (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() >= 32)
    return gpu::ShuffleOp::create(*this, value, offset, width, mode)
        .getResults();
  Type bits = getIntegerType(type.getIntOrFloatBitWidth());
  moved = shuffle(
      arith::ExtUIOp::create(*this, getI32Type(),
                             createOrFold<arith::BitcastOp>(bits, value)),
      offset, width, mode);
  return {createOrFold<arith::BitcastOp>(
              type, arith::TruncIOp::create(*this, bits, moved.front())),
          moved.back()};
}

Value LaneBuilder::reduceToFirstLane(Value value, Value width,
                                     Combine combine) {
  for (int64_t distance = 1; distance < lanes; distance *= 2) {
    SmallVector<Value> other =
        shuffle(value, getI32(distance), width, gpu::ShuffleMode::XOR);
    value = arith::SelectOp::create(*this, other.back(),
                                    combine(value, other.front()), value);
  }
  return value;
}

SmallVector<Value> LaneBuilder::expand(gpu::RotateOp op) {
  Value lane = arith::IndexCastOp::create(
      *this, getI32Type(), gpu::LaneIdOp::create(*this, IntegerAttr()));
  Value width = getI32(op.getWidth());
  Value source = arith::RemUIOp::create(
      *this, arith::AddIOp::create(*this, lane, getI32(op.getOffset())), width);
  return {shuffle(op.getValue(), source, countLanes(), gpu::ShuffleMode::IDX)
              .front(),
          arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, lane, width)};
}

SmallVector<Value> LaneBuilder::expand(gpu::SubgroupBroadcastOp op) {
  Value lane = op.getLane() ? Value(op.getLane()) : getI32(0);
  return {
      shuffle(op.getSrc(), lane, countLanes(), gpu::ShuffleMode::IDX).front()};
}

SmallVector<Value> LaneBuilder::expand(gpu::SubgroupReduceOp op) {
  Value width = countLanes();
  Value total = reduceToFirstLane(op.getValue(), width, [&](Value x, Value y) {
    return vector::makeArithReduction(
        *this, getLoc(), gpu::convertReductionKind(op.getOp()), x, y);
  });
  return {shuffle(total, getI32(0), width, gpu::ShuffleMode::IDX).front()};
}

/// Upstream's has several threads write one word, and no barrier before that is
/// used again. Here each warp's first lane leaves a total, and all add those
/// up.
SmallVector<Value> LaneBuilder::expand(gpu::AllReduceOp op) {
  IRRewriter rewriter(op);
  Value totals = createSharedVariable(
      rewriter, getKernelOrFunction(op),
      MemRefType::get(
          Chip::kMaxThreadsPerBlock / lanes, op.getType(), AffineMap(),
          getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)),
      getByteWidth(op.getType()));
  auto combine = [&](Value x, Value y) {
    if (op.getOp())
      return vector::makeArithReduction(
          *this, getLoc(), gpu::convertReductionKind(*op.getOp()), x, y);
    IRMapping mapping;
    mapping.map(op.getBody().getArguments(), ValueRange{x, y});
    for (Operation &inner : op.getBody().front().without_terminator())
      clone(inner, mapping);
    return mapping.lookupOrDefault(
        op.getBody().front().getTerminator()->getOperand(0));
  };
  Value total = reduceToFirstLane(op.getValue(), countLanes(), combine);
  setInsertionPointToStart(emitLeaderBranch(*this, ThreadScope::Warp));
  memref::StoreOp::create(*this, total, totals, getWarp());
  setInsertionPoint(op);
  gpu::BarrierOp::create(*this);
  Value first = memref::LoadOp::create(*this, totals, getIndex(0));
  auto loop =
      scf::ForOp::create(*this, getIndex(1), countWarps(), getIndex(1), first,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  gpu::BarrierOp::create(*this);
  setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(
      *this,
      combine(loop.getRegionIterArg(0),
              memref::LoadOp::create(*this, totals, loop.getInductionVar())));
  return loop.getResults();
}

/// Upstream crashes on a subtraction or a negation.
SmallVector<Value> LaneBuilder::expand(gpu::SubgroupMmaElementwiseOp op) {
  if (op.getOpType() != gpu::MMAElementwiseOp::SUBF &&
      op.getOpType() != gpu::MMAElementwiseOp::NEGATEF)
    return {};
  auto type = cast<gpu::MMAMatrixType>(op.getType());
  auto apply = [&](gpu::MMAElementwiseOp function, Value x, Value y) -> Value {
    return gpu::SubgroupMmaElementwiseOp::create(*this, type, ValueRange{x, y},
                                                 function);
  };
  Value minusOne = gpu::SubgroupMmaConstantMatrixOp::create(
      *this, type,
      arith::ConstantOp::create(*this,
                                getFloatAttr(type.getElementType(), -1)));
  Value negated =
      apply(gpu::MMAElementwiseOp::MULF, op.getArgs().back(), minusOne);
  if (op.getOpType() == gpu::MMAElementwiseOp::NEGATEF)
    return {negated};
  return {apply(gpu::MMAElementwiseOp::ADDF, op.getArgs().front(), negated)};
}

static Error checkElementwise(gpu::SubgroupMmaElementwiseOp op) {
  using enum gpu::MMAElementwiseOp;
  Type element = cast<gpu::MMAMatrixType>(op.getType()).getElementType();
  bool isKnown =
      isa<FloatType>(element) &&
      op.getArgs().size() == (op.getOpType() == NEGATEF ? 1U : 2U) &&
      (llvm::is_contained({ADDF, SUBF, MULF, DIVF, NEGATEF}, op.getOpType()) ||
       (llvm::is_contained({MINF, MAXF}, op.getOpType()) && element.isF32()));
  if (isKnown)
    return Error::success();
  return refuse(
      op,
      llvm::formatv("{0} cannot be lowered on WMMA's {1}",
                    stringifyEnum(op.getOpType()), element),
      {"addf, subf, mulf, divf and negatef can, and minf and maxf on f32"});
}

/// Shuffles need every lane that the warp has.
static Error checkWholeWarp(Operation *op) {
  auto reduction = dyn_cast<gpu::SubgroupReduceOp>(op);
  Operation *kernel = getHandWrittenKernel(op);
  if (!kernel || (reduction && reduction.getUniform()) ||
      !Uniformity(kernel, ThreadScope::Warp).findDivergence(op->getBlock()))
    return Error::success();
  return refuse(
      op,
      "this is lowered only for whole warps, and some lanes may not reach it",
      {reduction ? "if all of them do, mark it uniform" : "use gpu.shuffle"});
}

Error heddle::expandSubgroupOps(gpu::GPUModuleOp module, const Chip &chip) {
  SmallVector<Operation *> ops, clustered;
  module.walk([&](Operation *op) {
    if (isa_and_present<gpu::GPUDialect>(op->getDialect()) &&
        !op->getParentOfType<gpu::AllReduceOp>())
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    if (isa<gpu::SubgroupReduceOp, gpu::SubgroupBroadcastOp>(op))
      if (Error error = checkWholeWarp(op))
        return error;
    if (auto elementwise = dyn_cast<gpu::SubgroupMmaElementwiseOp>(op))
      if (Error error = checkElementwise(elementwise))
        return error;
  }
  for (Operation *op : ops) {
    if (auto reduction = dyn_cast<gpu::SubgroupReduceOp>(op);
        reduction && reduction.getClusterSize()) {
      clustered.push_back(op);
      continue;
    }
    // Upstream takes a reduction whose region has branches, if it is marked.
    if (auto all = dyn_cast<gpu::AllReduceOp>(op);
        all && !all.getOp() && !all.getBody().hasOneBlock()) {
      all.setUniform(true);
      continue;
    }
    TypeSwitch<Operation *>(op)
        .Case<gpu::SubgroupSizeOp, gpu::NumSubgroupsOp, gpu::SubgroupIdOp,
              gpu::ShuffleOp, gpu::RotateOp, gpu::SubgroupBroadcastOp,
              gpu::SubgroupReduceOp, gpu::AllReduceOp,
              gpu::SubgroupMmaElementwiseOp>([&](auto typed) {
          if (SmallVector<Value> values = LaneBuilder(op, chip).expand(typed);
              !values.empty())
            IRRewriter(op).replaceOp(op, values);
        });
  }
  if (clustered.empty())
    return Error::success();
  RewritePatternSet patterns(module.getContext());
  populateGpuBreakDownSubgroupReducePatterns(patterns, 32, /*benefit=*/2);
  populateGpuLowerClusteredSubgroupReduceToShufflePatterns(patterns,
                                                           chip.lanesPerWarp);
  (void)applyOpPatternsGreedily(
      clustered, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
  return Error::success();
}
