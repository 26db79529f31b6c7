//===- Inline.cpp - Moving producers into their users ---------------------===//

#include "Analysis/Contraction.h"
#include "Linalg/Layers/Layers.h"
#include "Support/Rewrite.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace heddle;
using linalg::GenericOp;
using Input = std::pair<Value, AffineMap>;

GenericOp heddle::getElementwiseProducer(Value tensor) {
  auto op = tensor.getDefiningOp<GenericOp>();
  return op && op.hasPureTensorSemantics() && !op.getNumReductionLoops() &&
                 op.getIndexingMapMatchingResult(cast<OpResult>(tensor))
                     .isPermutation()
             ? op
             : GenericOp();
}

AffineMap heddle::getProducerLoops(OpOperand &operand) {
  auto result = cast<OpResult>(operand.get());
  return inversePermutation(cast<GenericOp>(result.getOwner())
                                .getIndexingMapMatchingResult(result))
      .compose(
          cast<GenericOp>(operand.getOwner()).getMatchingIndexingMap(&operand));
}

GenericOp heddle::withInputs(RewriterBase &rewriter, GenericOp op,
                             ArrayRef<Input> inputs) {
  auto maps = llvm::to_vector(llvm::make_second_range(inputs));
  llvm::append_range(
      maps, llvm::drop_begin(op.getIndexingMapsArray(), op.getNumDpsInputs()));
  rewriter.setInsertionPoint(op);
  return GenericOp::create(rewriter, op.getLoc(), op.getResultTypes(),
                           llvm::to_vector(llvm::make_first_range(inputs)),
                           op.getOutputs(), maps, op.getIteratorTypesArray(),
                           [](OpBuilder &, Location, ValueRange) {});
}

/// The one value of a fill or a splat; null for any other tensor.
static OpFoldResult getUniformValue(Value tensor) {
  SplatElementsAttr splat;
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>();
      fill && fill.value().getType() == getElementTypeOrSelf(tensor))
    return fill.value();
  if (matchPattern(tensor, m_Constant(&splat)) &&
      splat.getElementType().isSignlessIntOrIndexOrFloat())
    return splat.getSplatValue<Attribute>();
  return {};
}

/// Computes `operand` in the body that uses it. Returns the new op; null if no
/// operand would be left to say how long some loop is. Upstream's
/// fuseElementwiseOps would keep a shared producer's results, where this
/// recomputes them, and takes no fill.
static GenericOp inlineProducer(RewriterBase &rewriter, OpOperand &operand) {
  auto consumer = cast<GenericOp>(operand.getOwner());
  GenericOp producer = getElementwiseProducer(operand.get());
  AffineMap loops = producer ? getProducerLoops(operand) : AffineMap();

  llvm::MapVector<Input, SmallVector<BlockArgument>> inputs;
  for (OpOperand *input : consumer.getDpsInputOperands()) {
    if (input != &operand) {
      inputs[{input->get(), consumer.getMatchingIndexingMap(input)}].push_back(
          consumer.getMatchingBlockArgument(input));
    } else if (producer) {
      for (OpOperand &source : producer->getOpOperands())
        if (producer.payloadUsesValueFromOperand(&source))
          inputs[{source.get(),
                  producer.getMatchingIndexingMap(&source).compose(loops)}]
              .push_back(producer.getMatchingBlockArgument(&source));
    }
  }
  auto keys = llvm::to_vector(inputs.keys());
  auto maps = llvm::to_vector(llvm::make_second_range(keys));
  llvm::append_range(maps, llvm::drop_begin(consumer.getIndexingMapsArray(),
                                            consumer.getNumDpsInputs()));
  // A kernel has only so many parameters.
  constexpr size_t kMaxInputs = 24;
  if (keys.size() > std::max<size_t>(kMaxInputs, consumer.getNumDpsInputs()) ||
      !inversePermutation(concatAffineMaps(maps, rewriter.getContext())))
    return {};

  GenericOp fused = withInputs(rewriter, consumer, keys);
  auto b = ImplicitLocOpBuilder::atBlockBegin(operand.get().getLoc(),
                                              fused.getBody());
  IRMapping mapping;
  for (auto [entry, argument] : llvm::zip(inputs, fused.getRegionInputArgs()))
    for (BlockArgument old : entry.second)
      mapping.map(old, argument);
  mapping.map(consumer.getRegionOutputArgs(), fused.getRegionOutputArgs());

  Value value;
  if (producer) {
    for (Operation &op : producer.getBody()->without_terminator()) {
      auto index = dyn_cast<linalg::IndexOp>(op);
      if (!index) {
        b.clone(op, mapping);
        continue;
      }
      auto indices = llvm::map_to_vector(
          llvm::seq(fused.getNumLoops()), [&](unsigned loop) -> Value {
            return linalg::IndexOp::create(b, loop);
          });
      mapping.map(index.getResult(),
                  *affine::expandAffineMap(
                       b, b.getLoc(), loops.getSubMap(index.getDim()), indices)
                       ->begin());
    }
    value =
        mapping.lookupOrDefault(producer.getBody()->getTerminator()->getOperand(
            cast<OpResult>(operand.get()).getResultNumber()));
  } else if (OpFoldResult uniform = getUniformValue(operand.get());
             isa<Value>(uniform)) {
    value = cast<Value>(uniform);
  } else {
    value =
        arith::ConstantOp::create(b, cast<TypedAttr>(cast<Attribute>(uniform)));
  }
  mapping.map(consumer.getMatchingBlockArgument(&operand), value);
  for (Operation &op : *consumer.getBody())
    b.clone(op, mapping);
  rewriter.replaceOp(consumer, fused);
  eraseDeadOps(rewriter, fused);
  if (producer && producer->use_empty())
    rewriter.eraseOp(producer);
  return fused;
}

static bool onlyMoves(GenericOp op) {
  return llvm::hasSingleElement(*op.getBody());
}

static bool onlyWidens(GenericOp op) {
  return op.getNumDpsInputs() == 1 &&
         llvm::all_of(
             op.getBody()->without_terminator(),
             llvm::IsaPred<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>);
}

static bool isNarrow(Type type) {
  return type.isIntOrFloat() && type.getIntOrFloatBitWidth() > 1 &&
         type.getIntOrFloatBitWidth() <= 8;
}

/// Whether `op` makes wide numbers from one tensor of 8 bits or fewer, perhaps
/// with smaller ones for scales and zero points.
static bool dequantizes(GenericOp op) {
  auto inputs =
      llvm::filter_to_vector(op.getDpsInputOperands(), [&](OpOperand *input) {
        return op.getMatchingIndexingMap(input).isPermutation();
      });
  if (inputs.empty())
    inputs = op.getDpsInputOperands();
  else if (inputs.size() > 1)
    return false;
  return llvm::any_of(inputs, [](OpOperand *input) {
    GenericOp producer = getElementwiseProducer(input->get());
    return isNarrow(getElementTypeOrSelf(input->get())) ||
           (producer && dequantizes(producer));
  });
}

/// Whether `value` is the same in every iteration of `op`.
static bool isUniform(GenericOp op, Value value) {
  Operation *maker = value.getDefiningOp();
  return value.getParentBlock() != op.getBody() ||
         (maker && !isa<linalg::IndexOp>(maker) &&
          llvm::all_of(maker->getOperands(),
                       [&](Value operand) { return isUniform(op, operand); }));
}

/// The scalar that `value` of the body of `op` is, before any op that only
/// moves or widens it.
static Value findNarrowest(GenericOp op, Value value) {
  GenericOp producer = getElementwiseProducer(op->getOperand(0));
  if (NarrowOperand(value).value != op.getBody()->getArgument(0) || !producer)
    return value;
  Value made = producer.getBody()->getTerminator()->getOperand(
      cast<OpResult>(op->getOperand(0)).getResultNumber());
  return producer.getNumDpsInputs() == 1 &&
                 (onlyMoves(producer) || onlyWidens(producer) ||
                  dequantizes(producer))
             ? findNarrowest(producer, made)
             : value;
}

/// Whether `op` multiplies its one input, perhaps widened, by a number that
/// could as well multiply a product's sums.
static bool onlyScales(GenericOp op, GenericOp product) {
  auto multiply = op.getBody()
                      ->getTerminator()
                      ->getOperand(0)
                      .getDefiningOp<arith::MulFOp>();
  if (!multiply || op.getNumDpsInputs() != 1 || op.getNumResults() != 1)
    return false;
  bool isLeft = isUniform(op, multiply.getLhs());
  Value scaled = multiply->getOperand(isLeft);
  if (auto widen = scaled.getDefiningOp<arith::ExtFOp>())
    scaled = widen.getIn();
  return scaled == op.getBody()->getArgument(0) &&
         isUniform(op, multiply->getOperand(!isLeft)) &&
         canHoistScale(product, findNarrowest(op, multiply->getOperand(isLeft)),
                       multiply->getOperand(!isLeft));
}

/// Whether `op` reads no memory, but computes all from its indices.
static bool onlyCounts(GenericOp op) {
  return op && !isLookUp(op) &&
         llvm::all_of(op.getDpsInputs(), [](Value input) {
           return onlyCounts(getElementwiseProducer(input));
         });
}

/// Whether `operand` is the matrix of its factor, and not a scale or the like.
static bool isMatrix(OpOperand &operand) {
  std::optional<Contraction> contraction = llvm::expectedToOptional(
      matchContraction(cast<GenericOp>(operand.getOwner()), LoopForm::Linear));
  return contraction &&
         llvm::any_of(contraction->factors, [&](const Factor &factor) {
           return factor.inputs.front() == operand.getOperandNumber();
         });
}

/// A factor is computed again for each tile of the other side, and is staged
/// before that. So only what keeps it as narrow or narrower is worth moving.
static bool suitsContraction(OpOperand &operand) {
  GenericOp producer = getElementwiseProducer(operand.get());
  if (!producer)
    return false;
  auto user = cast<GenericOp>(operand.getOwner());
  Value source = producer->getOperand(0);
  if (onlyCounts(producer))
    return !isMatrix(operand);
  // hoistScales takes this on to the sums.
  if (onlyScales(producer, user) && getElementTypeOrSelf(operand.get()) ==
                                        getElementTypeOrSelf(user.getResult(0)))
    return true;
  // The kernel before can as well store it permuted, and K then stays strided.
  if (onlyMoves(producer))
    return user.getNumReductionLoops() == 1 ||
           !producer.getIndexingMapsArray().front().isPermutation() ||
           !getElementwiseProducer(source) || !source.hasOneUse() ||
           dequantizes(producer);
  bool isQuantizing = isNarrow(getElementTypeOrSelf(operand.get())) &&
                      !isNarrow(getElementTypeOrSelf(source));
  return onlyWidens(producer) || (dequantizes(producer) && !isQuantizing);
}

static bool suitsOthers(OpOperand &operand) {
  GenericOp producer = getElementwiseProducer(operand.get());
  if (!producer)
    return !getUniformValue(operand.get()).isNull();
  return llvm::all_of(
             producer->getUsers(),
             [&](Operation *user) { return user == operand.getOwner(); }) ||
         onlyMoves(producer) || onlyWidens(producer) ||
         !producer.getNumDpsInputs();
}

bool heddle::inlineProducers(RewriterBase &rewriter, Operation *scope) {
  bool hasChanged = false;
  // Contractions choose first: a cast that another op has taken is lost to
  // them.
  for (bool wantsContractions : {true, false}) {
    llvm::SetVector<GenericOp> ops;
    scope->walk([&](GenericOp op) {
      if (op.hasPureTensorSemantics() &&
          isContraction(op, LoopForm::Linear) == wantsContractions)
        ops.insert(op);
    });
    while (!ops.empty()) {
      GenericOp op = ops.pop_back_val();
      for (OpOperand *input : op.getDpsInputOperands()) {
        Operation *producer = input->get().getDefiningOp();
        if (!producer || !(wantsContractions ? suitsContraction(*input)
                                             : suitsOthers(*input)))
          continue;
        // Into a loop, a producer would run on every trip.
        GenericOp generic = dyn_cast<GenericOp>(producer);
        if (generic && (producer->getBlock() != op->getBlock() ||
                        lacksTileForm(generic) || isLookUp(generic)))
          continue;
        bool dies = producer->hasOneUse();
        GenericOp fused = inlineProducer(rewriter, *input);
        if (!fused)
          continue;
        if (dies)
          ops.remove(generic);
        ops.insert(fused);
        hasChanged = true;
        break;
      }
    }
  }
  return hasChanged;
}
