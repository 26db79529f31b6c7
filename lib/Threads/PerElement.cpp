//===- PerElement.cpp - A thread for each element of an op's output -------===//
//
// The last resort, for linalg that has no form on tiles: a look-up, say, or an
// index that divides. Each thread runs the body as it is written. One with no
// outputs, such as a scatter, may store for itself.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "Linalg/NewKernel.h"
#include "Linalg/Views.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Threads/Distribute/Outline.h"
#include "Threads/Steps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::formatv;

static constexpr int64_t kWarps = 4;

static llvm::Error checkBody(LinalgOp op) {
  Operation *stray = nullptr;
  op.getBlock()->walk([&](Operation *inner) {
    if (!isa<linalg::IndexOp, linalg::YieldOp, affine::AffineApplyOp,
             affine::AffineMinOp, affine::AffineMaxOp,
             affine::AffineDelinearizeIndexOp, affine::AffineLinearizeIndexOp,
             memref::LoadOp, memref::DimOp, cf::AssertOp, scf::IfOp, scf::ForOp,
             scf::YieldOp>(inner) &&
        (op.getNumDpsInits() || !isa<memref::StoreOp>(inner)) &&
        !llvm::is_contained({"arith", "math"},
                            inner->getName().getDialectNamespace()))
      stray = inner;
  });
  if (stray)
    return refuse(stray, formatv("no kernel can run '{0}'", stray->getName()),
                  {"a body may use arith, math, indices, loads, assertions, "
                   "scf.if and scf.for"});
  return llvm::Error::success();
}

/// Refuses unless each thread can have its elements to itself.
static llvm::Error checkIndependent(LinalgOp op) {
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    return refuse(op, "this op writes no buffer",
                  {"on tensors, apply transform.heddle.bufferize first"});
  if (llvm::Error error = checkArgumentsApart(op))
    return error;
  llvm::SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  SmallVector<Value> used(op->getOperands());
  llvm::append_range(used, captures);
  for (Value value : used) {
    auto memref = dyn_cast<MemRefType>(value.getType());
    Type element = memref ? memref.getElementType() : value.getType();
    if (!element.isSignlessIntOrIndexOrFloat() ||
        (memref && !memref.isStrided()))
      return refuse(op, formatv("a kernel cannot take {0}", value.getType()),
                    {"it takes floats and signless integers, alone or in "
                     "strided buffers"});
  }
  for (OpOperand &output : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&output);
    if (llvm::Error error = checkOutputMap(op, map))
      return error;
    for (auto [number, other] : llvm::enumerate(used))
      if (isa<MemRefType>(other.getType()) && mayAlias(other, output.get()) &&
          (other != output.get() || number >= op->getNumOperands() ||
           op.getMatchingIndexingMap(&op->getOpOperand(number)) != map))
        return refuse(op, "this op's output may overlap something else that "
                          "it uses, so its threads would race");
  }
  return llvm::Error::success();
}

namespace {
/// One thread's part of an op.
struct ElementBuilder {
  void emit(ValueRange extents, Value place);
  /// Runs the body once, and returns the outputs' new values.
  scf::ValueVector emitBody(ValueRange outputs);
  SmallVector<Value> getIndices(OpOperand &operand);
  Value read(OpOperand &operand);

  ThreadBuilder &b;
  LinalgOp op;
  IRMapping &mapping;
  SmallVector<Value> loops;
};
} // namespace

SmallVector<Value> ElementBuilder::getIndices(OpOperand &operand) {
  return llvm::map_to_vector(op.getMatchingIndexingMap(&operand).getResults(),
                             [&](AffineExpr index) -> Value {
                               return affine::AffineApplyOp::create(
                                   b, AffineMap::get(loops.size(), 0, index),
                                   loops);
                             });
}

Value ElementBuilder::read(OpOperand &operand) {
  Value source = mapping.lookup(operand.get());
  if (!isa<MemRefType>(source.getType()))
    return source;
  return memref::LoadOp::create(b, source, getIndices(operand));
}

scf::ValueVector ElementBuilder::emitBody(ValueRange outputs) {
  for (OpOperand *input : op.getDpsInputOperands())
    mapping.map(op.getMatchingBlockArgument(input), read(*input));
  mapping.map(op.getBlock()->getArguments().drop_front(op.getNumDpsInputs()),
              outputs);
  // The op is about to go, so it may use the kernel's values meanwhile.
  op.getBlock()->walk([&](linalg::IndexOp index) {
    index.replaceAllUsesWith(loops[index.getDim()]);
    index.erase();
  });
  for (Operation &inner : op.getBlock()->without_terminator())
    b.clone(inner, mapping);
  return llvm::map_to_vector(
      op.getBlock()->getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

void ElementBuilder::emit(ValueRange extents, Value place) {
  // Neighbouring threads write neighbouring elements.
  loops.assign(extents.size(), b.getIndex(0));
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  AffineMap output = op.getNumDpsInits()
                         ? op.getMatchingIndexingMap(op.getDpsInitOperand(0))
                         : AffineMap::getMultiDimMapWithTargets(
                               loops.size(), parallel, b.getContext());
  for (AffineExpr index : llvm::reverse(output.getResults())) {
    if (auto dim = dyn_cast<AffineDimExpr>(index)) {
      Value extent = extents[dim.getPosition()];
      loops[dim.getPosition()] = arith::RemUIOp::create(b, place, extent);
      place = arith::DivUIOp::create(b, place, extent);
    }
  }

  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  scf::LoopNest nest = scf::buildLoopNest(
      b, b.getLoc(), SmallVector(reductions.size(), b.getIndex(0)),
      llvm::map_to_vector(reductions,
                          [&](unsigned loop) { return extents[loop]; }),
      SmallVector(reductions.size(), b.getIndex(1)),
      llvm::map_to_vector(op.getDpsInitsMutable(),
                          [&](OpOperand &init) { return read(init); }),
      [&](OpBuilder &, Location, ValueRange counters, ValueRange outputs) {
        for (auto [loop, counter] : llvm::zip(reductions, counters))
          loops[loop] = counter;
        return emitBody(outputs);
      });
  for (unsigned loop : reductions)
    loops[loop] = b.getIndex(0);
  for (auto [init, result] : llvm::zip(op.getDpsInitsMutable(), nest.results))
    memref::StoreOp::create(b, result, mapping.lookup(init.get()),
                            getIndices(init));
}

namespace {
/// An op inside a kernel of its own, and the host's values for its sizes.
struct Launch {
  LinalgOp op;
  SmallVector<Value> extents;
  Value elements;
};
} // namespace

static Launch wrapInKernel(RewriterBase &rewriter, LinalgOp op,
                           int64_t threads) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Launch launch{op, {}, arith::ConstantIndexOp::create(b, 1)};
  for (auto [range, kind] : llvm::zip(op.createLoopRanges(b, b.getLoc()),
                                      op.getIteratorTypesArray())) {
    launch.extents.push_back(toIndex(b, range.size));
    if (kind == utils::IteratorType::parallel)
      launch.elements =
          b.createOrFold<arith::MulIOp>(launch.elements, launch.extents.back());
  }
  assertSizesAgree(b, op, getAsOpFoldResult(launch.extents));
  tile::KernelOp kernel = createKernel(op, kWarps).release();
  kernel.getGridMutable().assign(b.createOrFold<arith::CeilDivUIOp>(
      launch.elements, arith::ConstantIndexOp::create(b, threads)));
  b.insert(kernel);
  Block *body =
      b.createBlock(&kernel.getRegion(), {}, b.getIndexType(), b.getLoc());
  rewriter.moveOpBefore(op, body, body->end());
  return launch;
}

static Operation *outline(RewriterBase &rewriter, Launch launch,
                          const Chip &chip) {
  auto kernel = cast<tile::KernelOp>(launch.op->getParentOp());
  BlockShape block{chip.lanesPerWarp, kWarps};
  Outliner outliner(kernel, block.getNumThreads(), /*sharedBytes=*/0);
  ThreadBuilder b(kernel.getLoc(), outliner.getBody(), block, chip);
  IRMapping mapping;
  DenseMap<Value, FlatBuffer> buffers;
  outliner.bindCaptures(b, mapping, buffers);
  auto extents = llvm::map_to_vector(
      launch.extents, [&](Value extent) { return outliner.pass(b, extent); });
  Value first =
      arith::MulIOp::create(b, mapping.lookup(kernel.getBody()->getArgument(0)),
                            b.getIndex(block.getNumThreads()));
  Value place = arith::AddIOp::create(
      b, first, gpu::ThreadIdOp::create(b, gpu::Dimension::x));
  b.when(arith::CmpIOp::create(b, arith::CmpIPredicate::ult, place,
                               outliner.pass(b, launch.elements)),
         nullptr, [&] {
           ElementBuilder{b, launch.op, mapping}.emit(extents, place);
           return Value();
         });
  gpu::ReturnOp::create(b);
  Operation *function = outliner.finish(rewriter);
  eraseDeadOps(rewriter, function);
  return function;
}

PlannedRewrite heddle::planPerElement(ArrayRef<Operation *> ops) {
  SmallVector<const Chip *> chips;
  for (Operation *op : ops) {
    llvm::Expected<const Chip &> chip = getTarget(op);
    if (!chip)
      return chip.takeError();
    if (!op->getParentOfType<FunctionOpInterface>() ||
        !op->getParentOfType<ModuleOp>())
      return refuse(op, "this op is in no function of a module");
    for (auto check : {checkIndependent, checkBody})
      if (llvm::Error error = check(cast<LinalgOp>(op)))
        return error;
    chips.push_back(&*chip);
  }
  return [chips, ops = llvm::to_vector(ops)](RewriterBase &rewriter) {
    // A buffer goes to device memory only if all its users are kernels by then.
    SmallVector<Launch> launches;
    for (auto [op, chip] : llvm::zip(ops, chips)) {
      emitRemark(op->getLoc(), "no tiles can hold this op, so a thread "
                               "computes each element on its own");
      launches.push_back(wrapInKernel(rewriter, cast<LinalgOp>(op),
                                      kWarps * chip->lanesPerWarp));
    }
    SmallVector<Operation *> functions;
    for (auto [launch, chip] : llvm::zip(launches, chips))
      functions.push_back(outline(rewriter, launch, *chip));
    return functions;
  };
}
