//===- Reshapes.cpp - Views that upstream crashes on ----------------------===//

#include "Support/Reshapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

static void spellOut(memref::ExpandShapeOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto toValue = [&](OpFoldResult number) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), number);
  };
  // A number must be static just where the type says so.
  auto asInType = [&](OpFoldResult number, int64_t known) -> OpFoldResult {
    if (ShapedType::isStatic(known))
      return b.getIndexAttr(known);
    return toValue(number);
  };
  MemRefType type = op.getResultType();
  auto [knownStrides, knownOffset] = type.getStridesAndOffset();
  auto source = memref::ExtractStridedMetadataOp::create(b, op.getSrc());
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape(),
                            strides(sizes.size());
  for (auto [group, inner] :
       llvm::zip(op.getReassociationIndices(), source.getStrides())) {
    Value stride = inner;
    for (int64_t dim : llvm::reverse(group)) {
      strides[dim] = asInType(stride, knownStrides[dim]);
      sizes[dim] = asInType(sizes[dim], type.getDimSize(dim));
      stride = b.createOrFold<arith::MulIOp>(stride, toValue(sizes[dim]));
    }
  }
  op.replaceAllUsesWith(memref::ReinterpretCastOp::create(
                            b, type, source.getBaseBuffer(),
                            asInType(source.getOffset(), knownOffset), sizes,
                            strides)
                            .getResult());
  op.erase();
}

void heddle::expandDynamicReshapes(Operation *scope) {
  scope->walk([](memref::ExpandShapeOp op) {
    auto isDynamic = [&](int64_t dim) {
      return op.getResultType().isDynamicDim(dim);
    };
    if (llvm::any_of(op.getReassociationIndices(), [&](ArrayRef<int64_t> dims) {
          return llvm::count_if(dims, isDynamic) > 1;
        }))
      spellOut(op);
  });
}

void heddle::resetUnitStrides(Operation *scope) {
  auto reset = [&](auto slice) {
    SmallVector<OpFoldResult> strides = slice.getMixedStrides();
    for (auto [stride, size] : llvm::zip(strides, slice.getMixedSizes()))
      if (isOneInteger(size))
        stride = Builder(slice).getIndexAttr(1);
    auto [fixed, dynamic] = decomposeMixedValues(strides);
    slice.setStaticStrides(fixed);
    slice.getStridesMutable().assign(dynamic);
  };
  scope->walk([&](tensor::ExtractSliceOp slice) { reset(slice); });
  scope->walk([&](tensor::InsertSliceOp slice) { reset(slice); });
}
