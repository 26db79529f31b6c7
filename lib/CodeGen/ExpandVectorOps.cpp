//===- ExpandVectorOps.cpp - Vector ops that LLVM has no form for ---------===//

#include "CodeGen/ExpandOps.h"
#include "Support/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;

static int64_t getRank(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getRank() : 0;
}

/// A vector or a scalar, as a vector of one dimension.
static Value flatten(ImplicitLocOpBuilder &b, Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type)
    return vector::BroadcastOp::create(b, VectorType::get(1, value.getType()),
                                       value);
  return b.createOrFold<vector::ShapeCastOp>(
      VectorType::get(type.getNumElements(), type.getElementType()), value);
}

static Value unflatten(ImplicitLocOpBuilder &b, Value flat, Type type) {
  if (isa<VectorType>(type))
    return b.createOrFold<vector::ShapeCastOp>(type, flat);
  return vector::ExtractOp::create(b, flat, 0);
}

/// Where each element of the part at `position` of `whole` lies, once flat.
/// LLVM takes a dynamic position only along the innermost dimension.
static SmallVector<OpFoldResult> getPlaces(ImplicitLocOpBuilder &b,
                                           VectorType whole,
                                           ArrayRef<OpFoldResult> position) {
  SmallVector<int64_t> strides = computeStrides(whole.getShape());
  auto getIndex = [&](int64_t number) {
    return arith::ConstantIndexOp::create(b, number);
  };
  Value start = getIndex(0);
  for (auto [index, stride] : llvm::zip(position, strides))
    start = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(
            getValueOrCreateConstantIndexOp(b, b.getLoc(), index),
            getIndex(stride)),
        start);
  return llvm::map_to_vector(llvm::seq(strides[position.size() - 1]),
                             [&](int64_t offset) -> OpFoldResult {
                               return b.createOrFold<arith::AddIOp>(
                                   start, getIndex(offset));
                             });
}

static Value extractFlat(ImplicitLocOpBuilder &b, vector::ExtractOp op) {
  Value flat = flatten(b, op.getSource());
  auto elements = llvm::map_to_vector(
      getPlaces(b, op.getSourceVectorType(), op.getMixedPosition()),
      [&](OpFoldResult place) -> Value {
        return vector::ExtractOp::create(b, flat, place);
      });
  return unflatten(
      b,
      vector::FromElementsOp::create(
          b, VectorType::get(std::ssize(elements), elements.front().getType()),
          elements),
      op.getType());
}

static Value insertFlat(ImplicitLocOpBuilder &b, vector::InsertOp op) {
  Value flat = flatten(b, op.getDest()),
        part = flatten(b, op.getValueToStore());
  for (auto [index, place] :
       llvm::enumerate(getPlaces(b, op.getType(), op.getMixedPosition())))
    flat = vector::InsertOp::create(
        b, vector::ExtractOp::create(b, part, static_cast<int64_t>(index)),
        flat, place);
  return unflatten(b, flat, op.getType());
}

/// Does a masked access a row at a time. Returns what it loads, if anything.
template <typename Op>
static Value accessRows(ImplicitLocOpBuilder &b, Op op) {
  ArrayRef<int64_t> shape = op.getMaskVectorType().getShape();
  Value loaded = op->getNumResults() ? op->getOperands().back() : Value();
  for (SmallVector<int64_t> row : StaticTileOffsetRange(
           shape.drop_back(), SmallVector<int64_t>(shape.size() - 1, 1))) {
    Operation *own = b.clone(*op);
    b.setInsertionPoint(own);
    for (OpOperand &operand : own->getOpOperands())
      if (getRank(operand.get()))
        operand.set(vector::ExtractOp::create(b, operand.get(), row));
    MutableArrayRef<OpOperand> indices = cast<Op>(own).getIndicesMutable();
    for (auto [index, step] : llvm::zip(indices.take_back(shape.size()), row))
      index.set(arith::AddIOp::create(b, index.get(),
                                      arith::ConstantIndexOp::create(b, step)));
    b.setInsertionPointAfter(own);
    if (!loaded)
      continue;
    own->getResult(0).setType(own->getOperands().back().getType());
    loaded = vector::InsertOp::create(b, own->getResult(0), loaded, row);
  }
  return loaded;
}

/// The masked-off elements become the identity.
static Value reduceUnmasked(ImplicitLocOpBuilder &b, vector::MaskOp mask,
                            vector::ReductionOp op) {
  Value any = vector::ExtractOp::create(b, op.getVector(), 0);
  Value sample = vector::makeArithReduction(
      b, b.getLoc(), op.getKind(), any,
      vector::ExtractOp::create(b, op.getVector(), 0));
  Value identity = vector::BroadcastOp::create(
      b, op.getVector().getType(),
      arith::ConstantOp::create(
          b, *arith::getNeutralElement(sample.getDefiningOp())));
  return vector::ReductionOp::create(
      b, op.getKind(),
      arith::SelectOp::create(b, mask.getMask(), op.getVector(), identity),
      op.getAcc());
}

/// Upstream lowers a contraction to a scalar only if it adds.
static Value contractToScalar(ImplicitLocOpBuilder &b,
                              vector::ContractionOp op) {
  Value lhs = flatten(b, op.getLhs()), rhs = flatten(b, op.getRhs());
  return vector::ReductionOp::create(
      b, op.getKind(),
      vector::makeArithReduction(b, b.getLoc(), vector::CombiningKind::MUL, lhs,
                                 rhs),
      op.getAcc());
}

/// Prints as the host would, in few calls, since threads' calls interleave.
static void print(ImplicitLocOpBuilder &b, vector::PrintOp op) {
  constexpr size_t kMaxPrintfArguments = 32;
  std::string format;
  SmallVector<Value> arguments;
  auto flush = [&] {
    gpu::PrintfOp::create(b, std::exchange(format, ""),
                          std::exchange(arguments, {}));
  };
  std::function<void(Value)> add = [&](Value value) {
    if (getRank(value)) {
      for (int64_t i :
           llvm::seq(cast<VectorType>(value.getType()).getDimSize(0))) {
        format += i ? ", " : "( ";
        add(vector::ExtractOp::create(b, value, i));
      }
      format += " )";
      return;
    }
    if (isa<VectorType>(value.getType()))
      value = vector::ExtractOp::create(b, value);
    if (arguments.size() == kMaxPrintfArguments)
      flush();
    bool isFloat = isa<FloatType>(value.getType());
    format += isFloat ? "%g" : "%lld";
    arguments.push_back(convertScalarToDtype(
        b, b.getLoc(), value, isFloat ? Type(b.getF64Type()) : b.getI64Type(),
        /*isUnsignedCast=*/value.getType().isInteger(1)));
  };
  if (op.getSource())
    add(op.getSource());
  for (char c : op.getStringLiteral() ? op.getStringLiteralAttr().getValue()
                                      : StringRef())
    format.append(c == '%' ? 2 : 1, c);
  using enum vector::PrintPunctuation;
  vector::PrintPunctuation mark =
      op.getStringLiteral() ? NoPunctuation : op.getPunctuation();
  format += mark == NewLine ? "\n"
            : mark == Comma ? ", "
            : mark == Open  ? "( "
            : mark == Close ? " )"
                            : "";
  flush();
}

/// Rewrites the forms that upstream's patterns miss, and returns whether any of
/// those patterns may be needed now.
static bool simplify(gpu::GPUModuleOp module) {
  using namespace vector;
  bool hasChanged = false;
  module.walk([&](Operation *op) {
    if (!isa_and_present<VectorDialect>(op->getDialect()) ||
        (isa<MaskOp>(op->getParentOp()) && !isa<MaskOp>(op)))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    using Result = std::optional<Value>;
    Result result =
        TypeSwitch<Operation *, Result>(op)
            .Case([&](ExtractOp own) {
              return own.hasDynamicPosition() && getRank(own.getSource()) > 1
                         ? extractFlat(b, own)
                         : Result();
            })
            .Case([&](InsertOp own) {
              return own.hasDynamicPosition() && getRank(own) > 1
                         ? insertFlat(b, own)
                         : Result();
            })
            .Case<MaskedLoadOp, MaskedStoreOp, ExpandLoadOp, CompressStoreOp>(
                [&](auto own) {
                  return getRank(own.getMask()) > 1 &&
                                 getRank(own.getMask()) <=
                                     std::ssize(own.getIndices())
                             ? accessRows(b, own)
                             : Result();
                })
            .Case([&](MaskOp own) {
              auto reduction =
                  dyn_cast_if_present<ReductionOp>(own.getMaskableOp());
              return reduction && reduction.getType().isIntOrFloat() &&
                             getRank(reduction.getVector())
                         ? reduceUnmasked(b, own, reduction)
                         : Result();
            })
            .Case([&](ContractionOp own) {
              return own.getKind() != CombiningKind::ADD &&
                             own.getType() ==
                                 own.getLhsType().getElementType() &&
                             own.getLhsType() == own.getRhsType() &&
                             own.getIndexingMapsArray()[0] ==
                                 own.getIndexingMapsArray()[1]
                         ? contractToScalar(b, own)
                         : Result();
            })
            .Case([&](PrintOp own) {
              print(b, own);
              return Value();
            })
            .Default(Result());
    if (isa<ScatterOp>(op))
      for (OpOperand &operand : op->getOpOperands())
        if (getRank(operand.get()) > 1)
          operand.set(flatten(b, operand.get()));
    hasChanged |= result ||
                  (isa<ToElementsOp>(op) && getRank(op->getOperand(0)) > 1) ||
                  (isa<FromElementsOp>(op) && getRank(op->getResult(0)) > 1);
    if (result && *result)
      op->getResult(0).replaceAllUsesWith(*result);
    if (result)
      op->erase();
  });
  return hasChanged;
}

/// Only a transfer can be unrolled into rows.
static void rewriteAsTransfers(gpu::GPUModuleOp module) {
  IRRewriter rewriter(module.getContext());
  auto rewrite = [&](auto op, auto replace) {
    VectorType type = op.getVectorType();
    if (type.getRank() < 2 ||
        isa<VectorType>(getElementTypeOrSelf(op.getBase())))
      return;
    rewriter.setInsertionPoint(op);
    replace(SmallVector<bool>(type.getRank(), true));
  };
  module.walk([&](vector::LoadOp op) {
    rewrite(op, [&](ArrayRef<bool> inBounds) {
      rewriter.replaceOpWithNewOp<vector::TransferReadOp>(
          op, op.getVectorType(), op.getBase(), op.getIndices(), std::nullopt,
          inBounds);
    });
  });
  module.walk([&](vector::StoreOp op) {
    rewrite(op, [&](ArrayRef<bool> inBounds) {
      rewriter.replaceOpWithNewOp<vector::TransferWriteOp>(
          op, op.getValueToStore(), op.getBase(), op.getIndices(), inBounds);
    });
  });
}

static void applyPatterns(gpu::GPUModuleOp module, RewritePatternSet patterns) {
  // Merging blocks would make two barriers, or two warp-wide ops, one.
  (void)applyPatternsGreedily(
      module, std::move(patterns),
      GreedyRewriteConfig().setRegionSimplificationLevel(
          GreedySimplifyRegionLevel::Disabled));
}

Error heddle::expandVectorOps(gpu::GPUModuleOp module) {
  using namespace vector;
  rewriteAsTransfers(module);
  bool hasSimplified = simplify(module);
  // Our own kernels need none of these passes, and each costs compile time.
  if (!hasSimplified &&
      !holdsOpOf(module,
                 {"vector.transfer", "vector.contract", "vector.mask",
                  "vector.create_mask", "vector.constant_mask",
                  "vector.multi_reduction", "vector.outerproduct",
                  "vector.transpose", "vector.shape_cast", "vector.broadcast",
                  "vector.step", "vector.extract_strided",
                  "vector.insert_strided", "vector.interleave", "vector.gather",
                  "vector.fma", "vector.scan"}))
    return Error::success();
  RewritePatternSet masks(module.getContext());
  populateVectorMaskLoweringPatternsForSideEffectingOps(masks);
  populateVectorMultiReductionLoweringPatterns(
      masks, VectorMultiReductionLowering::InnerParallel);
  MaskOp::getCanonicalizationPatterns(masks, module.getContext());
  applyPatterns(module, std::move(masks));
  if (Error error = runPasses(module, "convert-vector-to-scf{full-unroll}"))
    return error;
  RewritePatternSet patterns(module.getContext());
  populateVectorToVectorCanonicalizationPatterns(patterns);
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorContractLoweringPatterns(patterns,
                                         VectorContractLowering::OuterProduct);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/false);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorScanLoweringPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorGatherLoweringPatterns(patterns);
  applyPatterns(module, std::move(patterns));
  return Error::success();
}
