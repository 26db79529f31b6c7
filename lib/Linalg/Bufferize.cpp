//===- Bufferize.cpp - From tensors to buffers ----------------------------===//

#include "Analysis/HostWork.h"
#include "Linalg/Legalize/Legalize.h"
#include "Linalg/Steps.h"
#include "Support/Passes.h"
#include "Support/Refusal.h"
#include "Support/Reshapes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace heddle;

/// Lets a linalg op index the source of a transpose instead of its result.
static void absorbTransposes(RewriterBase &rewriter, linalg::LinalgOp op) {
  for (int64_t input : llvm::seq(op.getNumDpsInputs())) {
    while (auto transpose =
               op->getOperand(input).getDefiningOp<linalg::TransposeOp>()) {
      rewriter.setInsertionPoint(op);
      if (!isa<linalg::GenericOp>(op)) {
        FailureOr<linalg::GenericOp> generic =
            linalg::generalizeNamedOp(rewriter, op);
        if (failed(generic))
          return;
        op = *generic;
      }
      SmallVector<AffineMap> maps = op.getIndexingMapsArray();
      maps[input] = inversePermutation(
                        AffineMap::getPermutationMap(transpose.getPermutation(),
                                                     rewriter.getContext()))
                        .compose(maps[input]);
      cast<linalg::GenericOp>(op).setIndexingMapsAttr(
          rewriter.getAffineMapArrayAttr(maps));
      op->setOperand(input, transpose.getInput());
    }
  }
}

/// Gives `operand` a fill or an empty tensor of its own, if it is one or a
/// splat. A shared one would have to be stored, and could be fused into only
/// one of its users.
static void privatizeFill(RewriterBase &rewriter, OpOperand &operand) {
  auto type = dyn_cast<RankedTensorType>(operand.get().getType());
  if (!type || !type.getElementType().isSignlessIntOrIndexOrFloat())
    return;
  rewriter.setInsertionPoint(operand.getOwner());
  Location loc = operand.get().getLoc();
  Value scalar, shaped = operand.get();
  SplatElementsAttr splat;
  if (auto fill = shaped.getDefiningOp<linalg::FillOp>()) {
    scalar = fill.value();
    shaped = fill.output();
  } else if (matchPattern(shaped, m_Constant(&splat))) {
    scalar = arith::ConstantOp::create(rewriter, loc,
                                       splat.getSplatValue<TypedAttr>());
  } else if (!shaped.getDefiningOp<tensor::EmptyOp>()) {
    return;
  }
  Value empty = tensor::EmptyOp::create(
      rewriter, loc, tensor::getMixedSizes(rewriter, loc, shaped),
      type.getElementType());
  operand.set(
      scalar ? linalg::FillOp::create(rewriter, loc, scalar, empty).getResult(0)
             : empty);
}

/// Makes `dim` ops ask arguments rather than results, so that a temporary has
/// no users but the ops that compute with it.
static void resolveDims(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  memref::populateResolveShapedTypeResultDimsPatterns(patterns);
  (void)applyPatternsGreedily(
      function, std::move(patterns),
      GreedyRewriteConfig().setRegionSimplificationLevel(
          GreedySimplifyRegionLevel::Disabled));
}

static bool isOnlyComputedOn(Operation *buffer) {
  return llvm::all_of(buffer->getUsers(), [](Operation *user) {
    return isa<linalg::LinalgOp, linalg::SoftmaxOp>(user) ||
           (isa<memref::SubViewOp, memref::ExpandShapeOp,
                memref::CollapseShapeOp>(user) &&
            isOnlyComputedOn(user));
  });
}

/// A caller allocates each result on its own. So one that is an argument, a
/// constant, a part of a buffer or another result gets a copy.
static void copySharedResults(func::ReturnOp end) {
  ImplicitLocOpBuilder b(end.getLoc(), end);
  DenseSet<Value> returned;
  for (OpOperand &result : end->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(result.get().getType());
    if (!type || type.getEncoding())
      continue;
    auto dense = MemRefType::get(type.getShape(), type.getElementType());
    auto wrapped = result.get().getDefiningOp<bufferization::ToTensorOp>();
    if (!wrapped && !isa<BlockArgument>(result.get()))
      continue;
    Value buffer =
        wrapped ? Value(wrapped.getBuffer())
                : bufferization::ToBufferOp::create(b, dense, result.get());
    Value whole = buffer;
    while (isa_and_present<memref::CastOp, memref::ExpandShapeOp,
                           memref::CollapseShapeOp>(whole.getDefiningOp()))
      whole = whole.getDefiningOp()->getOperand(0);
    if (whole.getDefiningOp<memref::AllocOp>() && returned.insert(whole).second)
      continue;
    SmallVector<Value> sizes;
    for (int64_t dim : llvm::seq(type.getRank()))
      if (type.isDynamicDim(dim))
        sizes.push_back(b.createOrFold<memref::DimOp>(buffer, dim));
    Value copy = memref::AllocOp::create(b, dense, sizes);
    linalg::CopyOp::create(b, buffer, copy);
    result.set(bufferization::ToTensorOp::create(b, type, copy));
    if (wrapped && wrapped->use_empty())
      wrapped.erase();
  }
}

/// Whether `tensor` is, or updates, one that views no buffer of the caller's.
static bool isPureValue(Value tensor) {
  while (auto result = dyn_cast<OpResult>(tensor)) {
    Operation *op = result.getOwner();
    if (auto update = dyn_cast<DestinationStyleOpInterface>(op))
      tensor = update.getTiedOpOperand(result)->get();
    else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
      tensor = slice.getSource();
    else
      return isa<tensor::EmptyOp, arith::ConstantOp>(op);
  }
  return isa<func::FuncOp>(tensor.getParentBlock()->getParentOp());
}

/// Upstream's padding asks for its result in the place of the op's first value,
/// which may be an argument. Only a tensor that views a buffer could tell.
static void dropDestinations(func::FuncOp function) {
  bool hasViews = holdsOpOf(function, {"bufferization.to_tensor"});
  function.walk([&](bufferization::MaterializeInDestinationOp op) {
    if (op.getResult() &&
        op.getResult().getType() == op.getSource().getType() &&
        (!hasViews || isPureValue(op.getDest())))
      IRRewriter(op).replaceOp(op, op.getSource());
  });
}

/// A loop that updated a tensor now passes its buffer on unchanged.
static void bypassLoops(func::FuncOp function) {
  SmallVector<Operation *> loops;
  function.walk([&](scf::ForOp loop) {
    if (llvm::any_of(loop.getResultTypes(), llvm::IsaPred<MemRefType>))
      loops.push_back(loop);
  });
  RewritePatternSet patterns(function.getContext());
  scf::ForOp::getCanonicalizationPatterns(patterns, function.getContext());
  (void)applyOpPatternsGreedily(
      loops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

static LogicalResult bufferize(func::FuncOp function) {
  dropDestinations(function);
  RewritePatternSet toLinalg(function.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(toLinalg);
  // A pad becomes a fill and a copy, which flatten_loops can take over.
  toLinalg.add<linalg::DecomposePadOpPattern>(function.getContext());
  walkAndApplyPatterns(function, std::move(toLinalg));

  resetUnitStrides(function);
  IRRewriter rewriter(function.getContext());
  SmallVector<linalg::LinalgOp> ops;
  function.walk([&](linalg::LinalgOp op) {
    if (op.hasPureTensorSemantics() &&
        !isa<linalg::FillOp, linalg::TransposeOp>(op))
      ops.push_back(op);
  });
  for (linalg::LinalgOp op : ops) {
    for (OpOperand &init : op.getDpsInitsMutable())
      privatizeFill(rewriter, init);
    absorbTransposes(rewriter, op);
  }
  function.walk([&](linalg::SoftmaxOp op) {
    privatizeFill(rewriter, op.getOutputMutable());
  });
  function.walk([&](tensor::InsertSliceOp op) {
    privatizeFill(rewriter, op.getDestMutable());
  });
  resolveDims(function);

  // The signature keeps its tensors, so callers see no change, and an argument
  // is never written: the copy that ensures this is later fused away.
  bufferization::OneShotBufferizationOptions options;
  options.allowUnknownOps = true;
  options.allowReturnAllocsFromLoops = true;
  options.unknownTypeConverterFn =
      [](TensorType type, Attribute space,
         const bufferization::BufferizationOptions &) {
        return bufferization::getMemRefTypeWithStaticIdentityLayout(type,
                                                                    space);
      };
  options.memCpyFn = [](OpBuilder &builder, Location loc, Value from,
                        Value to) {
    linalg::CopyOp::create(builder, loc, from, to);
    return success();
  };
  // Upstream's new softmax has the old one's location, but not its attributes.
  function.walk([](linalg::SoftmaxOp op) {
    op->setLoc(FusedLoc::get(op.getContext(), op.getLoc(),
                             op->getDiscardableAttrDictionary()));
  });
  bufferization::BufferizationState state;
  if (failed(bufferization::runOneShotBufferize(function, options, state)))
    return failure();
  function.walk([](Operation *op) {
    auto carrier = dyn_cast<FusedLocWith<DictionaryAttr>>(op->getLoc());
    if (!carrier || carrier.getLocations().size() != 1)
      return;
    op->setLoc(carrier.getLocations().front());
    if (isa<linalg::SoftmaxOp>(op))
      op->setDiscardableAttrs(carrier.getMetadata());
  });
  bypassLoops(function);
  function.walk(copySharedResults);
  resolveDims(function);
  eraseIdleWork(rewriter, function);

  // Inserting a slice where it was taken from leaves a copy onto itself.
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
  function.walk([&](linalg::CopyOp copy) {
    if (copy.getInputs()[0] == copy.getOutputs()[0])
      rewriter.eraseOp(copy);
  });
  function.walk([](bufferization::ToTensorOp op) { op.setRestrict(true); });
  // Among the ops that use its buffer, a result would keep them from fusing.
  function.walk([](func::ReturnOp end) {
    for (Value result : end.getOperands())
      if (auto op = result.getDefiningOp<bufferization::ToTensorOp>();
          op && result.hasOneUse())
        op->moveBefore(end);
  });
  function.walk([](bufferization::ToBufferOp op) {
    if (isa<BlockArgument>(op.getTensor()))
      op.setReadOnly(true);
  });
  function.walk([&](memref::AllocOp alloc) {
    if (alloc->getBlock()->mightHaveTerminator() && isOnlyComputedOn(alloc)) {
      rewriter.setInsertionPoint(alloc->getBlock()->getTerminator());
      memref::DeallocOp::create(rewriter, alloc.getLoc(), alloc);
    }
  });
  return success();
}

PlannedRewrite heddle::planBufferize(Operation *scope) {
  struct Trial {
    func::FuncOp function;
    OwningOpRef<ModuleOp> module;
    func::FuncOp copy;
  };
  SmallVector<func::FuncOp> functions;
  scope->walk([&](func::FuncOp function) { functions.push_back(function); });

  std::vector<Trial> trials;
  for (func::FuncOp function :
       llvm::make_filter_range(functions, holdsTensorWork)) {
    Trial &trial = trials.emplace_back(
        Trial{function, ModuleOp::create(function.getLoc()), function.clone()});
    trial.module->push_back(trial.copy);
    std::string problem;
    ScopedDiagnosticHandler capture(scope->getContext(), [&](Diagnostic &diag) {
      if (problem.empty())
        problem = diag.str();
    });
    if (failed(bufferize(trial.copy)))
      return refuse(function, "cannot bufferize this function: " + problem);
  }

  return [scope, trials = std::move(trials)](RewriterBase &) mutable {
    for (Trial &trial : trials) {
      // Dense constants have become globals, whose names may be taken.
      SymbolTable symbols(SymbolTable::getNearestSymbolTable(trial.function));
      for (auto global : llvm::make_early_inc_range(
               trial.module->getOps<memref::GlobalOp>())) {
        StringAttr name = global.getSymNameAttr();
        global->remove();
        StringAttr unique =
            symbols.insert(global, Block::iterator(trial.function));
        trial.copy.walk([&](memref::GetGlobalOp get) {
          if (get.getName() == name.getValue())
            get.setName(unique);
        });
      }
      trial.function.getBody().takeBody(trial.copy.getBody());
    }
    return SmallVector<Operation *>{scope};
  };
}
