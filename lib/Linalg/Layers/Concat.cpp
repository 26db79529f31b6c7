//===- Concat.cpp - A concatenation as a look-up --------------------------===//
//
// Each part of a concatenation is otherwise a kernel that copies it. One op
// that picks each element from its part is a single kernel, and fuses with its
// users. A rotary embedding is such a concatenation of two slices, one of them
// negated.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Contraction.h"
#include "Linalg/Layers/Layers.h"
#include "Support/Generate.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace heddle;
using linalg::GenericOp;

static bool isReshape(Operation *op) {
  return isa_and_present<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op) &&
         cast<ShapedType>(op->getOperand(0).getType()).hasStaticShape();
}

static Value skipReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

/// The op that makes `tensor`, if computing it again costs less than storing
/// it: it only moves whole rows, or does one thing to a slice.
static GenericOp getCheapProducer(Value tensor) {
  GenericOp op = getElementwiseProducer(tensor);
  if (!op || op.getNumDpsInputs() != 1 || op.getNumResults() != 1 ||
      isLookUp(op) || op.hasIndexSemantics() ||
      !op.getRegionOutputArgs().front().use_empty() ||
      !isa<RankedTensorType>(op->getOperand(0).getType()) ||
      !op.getIndexingMapsArray().front().isProjectedPermutation(true) ||
      findTransposedLoop(op))
    return {};
  size_t size = op.getBody()->getOperations().size();
  return size == 1 ||
                 (size == 2 && skipReshapes(op->getOperand(0))
                                   .getDefiningOp<tensor::ExtractSliceOp>())
             ? op
             : GenericOp();
}

static Value getIndex(ImplicitLocOpBuilder &b, int64_t number) {
  return arith::ConstantIndexOp::create(b, number);
}

/// The indices into the source of `reshape` of its result's element `at`.
static SmallVector<Value> unreshape(ImplicitLocOpBuilder &b, Operation *reshape,
                                    ValueRange at) {
  SmallVector<Value> indices;
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(reshape)) {
    for (const ReassociationIndices &group : expand.getReassociationIndices()) {
      Value sum = getIndex(b, 0);
      for (int64_t dim : group)
        if (int64_t size = expand.getType().getDimSize(dim); size != 1)
          sum = b.createOrFold<arith::AddIOp>(
              at[dim], b.createOrFold<arith::MulIOp>(sum, getIndex(b, size)));
      indices.push_back(sum);
    }
    return indices;
  }
  auto collapse = cast<tensor::CollapseShapeOp>(reshape);
  ArrayRef<int64_t> shape = collapse.getSrcType().getShape();
  indices.assign(shape.size(), getIndex(b, 0));
  for (auto [group, index] :
       llvm::zip(collapse.getReassociationIndices(), at)) {
    auto sized = llvm::filter_to_vector(
        group, [&](int64_t dim) { return shape[dim] != 1; });
    Value rest = index;
    for (int64_t dim : llvm::reverse(sized)) {
      Value size = getIndex(b, shape[dim]);
      indices[dim] = dim == sized.front()
                         ? rest
                         : b.createOrFold<arith::RemUIOp>(rest, size);
      rest = b.createOrFold<arith::DivUIOp>(rest, size);
    }
  }
  return indices;
}

static Value readElement(ImplicitLocOpBuilder &b, Value tensor, ValueRange at) {
  Operation *maker = tensor.getDefiningOp();
  if (isReshape(maker))
    return readElement(b, maker->getOperand(0), unreshape(b, maker, at));
  if (auto slice = dyn_cast_if_present<tensor::ExtractSliceOp>(maker);
      slice && slice.hasUnitStride()) {
    SmallVector<Value> indices =
        getValueOrCreateConstantIndexOp(b, b.getLoc(), slice.getMixedOffsets());
    auto next = at.begin();
    for (auto [dim, index] : llvm::enumerate(indices))
      if (!slice.getDroppedDims().test(dim))
        index = b.createOrFold<arith::AddIOp>(*next++, index);
    return readElement(b, slice.getSource(), indices);
  }
  GenericOp producer = getCheapProducer(tensor);
  if (!producer)
    return tensor::ExtractOp::create(b, tensor, at);
  SmallVector<AffineMap> maps = producer.getIndexingMapsArray();
  Value source = readElement(
      b, producer->getOperand(0),
      *affine::expandAffineMap(
          b, b.getLoc(), maps[0].compose(inversePermutation(maps[1])), at));
  return inlineBody(b, *producer.getBody(), {source, source});
}

bool heddle::lookUpConcat(RewriterBase &rewriter, tensor::ConcatOp op) {
  constexpr size_t kMostParts = 4;
  RankedTensorType type = op.getResultType();
  if (op.getInputs().size() > kMostParts || !type.hasStaticShape() ||
      !type.getNumElements() || !type.getElementType().isSignlessIntOrFloat() ||
      type.getEncoding() ||
      !llvm::all_of(op.getInputs().getTypes(), [](Type part) {
        return cast<ShapedType>(part).hasStaticShape();
      }))
    return false;
  // The kernel that makes any other part can as well store it in its place.
  int64_t copied = 0;
  for (auto [index, part] : llvm::enumerate(op.getInputs())) {
    Value source = skipReshapes(part);
    if (!source.getDefiningOp<linalg::LinalgOp>() || getCheapProducer(source) ||
        llvm::is_contained(op.getInputs().take_front(index), part))
      copied += cast<ShapedType>(part.getType()).getNumElements();
  }
  if (2 * copied < type.getNumElements())
    return false;

  auto parts = llvm::filter_to_vector(op.getInputs(), [](Value part) {
    return cast<ShapedType>(part.getType()).getNumElements() > 0;
  });
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value empty =
      tensor::EmptyOp::create(b, type.getShape(), type.getElementType());
  rewriter.replaceOp(
      op, generate(b, empty, [&](ValueRange at) {
        Value result;
        int64_t start = 0;
        for (auto [index, part] : llvm::enumerate(parts)) {
          auto yield = [&](Value element) {
            if (result)
              scf::YieldOp::create(b, element);
            else
              result = element;
          };
          SmallVector<Value> own(at);
          own[op.getDim()] = b.createOrFold<arith::SubIOp>(at[op.getDim()],
                                                           getIndex(b, start));
          start += cast<ShapedType>(part.getType()).getDimSize(op.getDim());
          if (index + 1 == parts.size()) {
            yield(readElement(b, part, own));
            break;
          }
          auto branch = scf::IfOp::create(
              b, type.getElementType(),
              arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                    at[op.getDim()], getIndex(b, start)),
              /*withElseRegion=*/true);
          yield(branch.getResult(0));
          b.setInsertionPointToStart(branch.thenBlock());
          yield(readElement(b, part, own));
          b.setInsertionPointToStart(branch.elseBlock());
        }
        b.setInsertionPointToEnd(result.getParentBlock());
        return result;
      }));
  return true;
}
