//===- Layers.h - The parts of fuse_layers ----------------------*- C++ -*-===//
//
// Each works on tensors, after named ops have become linalg.generic, and
// returns whether it changed anything.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_LINALG_LAYERS_LAYERS_H
#define HEDDLE_LINALG_LAYERS_LAYERS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace heddle {

/// The op that makes `tensor`, if it is a generic with only parallel loops.
mlir::linalg::GenericOp getElementwiseProducer(mlir::Value tensor);

/// From a consumer's loops to those of the op that makes its `operand`.
mlir::AffineMap getProducerLoops(mlir::OpOperand &operand);

/// Builds an op like `op` before it, with these inputs and an empty body.
mlir::linalg::GenericOp
withInputs(mlir::RewriterBase &rewriter, mlir::linalg::GenericOp op,
           llvm::ArrayRef<std::pair<mlir::Value, mlir::AffineMap>> inputs);

/// Makes an elementwise op of `op`, if its parts would mostly be copied.
bool lookUpConcat(mlir::RewriterBase &rewriter, mlir::tensor::ConcatOp op);

/// Makes one linalg.softmax of the four ops or more that spell it out.
bool raiseSoftmax(mlir::RewriterBase &rewriter, mlir::linalg::GenericOp op);

/// Takes a select that zeroes the hidden rows of a softmax into that softmax.
bool absorbRowGuard(mlir::RewriterBase &rewriter, mlir::linalg::GenericOp op);

/// Moves elementwise producers into the bodies of their users, where that saves
/// a pass over memory.
bool inlineProducers(mlir::RewriterBase &rewriter, mlir::Operation *scope);

/// Whether hoistScales could take `scale` from `factor`, once the contraction
/// `op` has these two scalars in its body.
bool canHoistScale(mlir::linalg::GenericOp op, mlir::Value factor,
                   mlir::Value scale);

/// Moves a scale that does not vary along K from a factor to the sums.
bool hoistScales(mlir::RewriterBase &rewriter, mlir::linalg::GenericOp op);

/// Whether `value` of the body is the same all along K.
bool isScale(mlir::linalg::GenericOp op, mlir::Value value);
/// Appends the inputs of `op` that are scales, with their maps composed with
/// `toLoops`. Returns the body's arguments for them.
llvm::SmallVector<mlir::Value>
addScaleInputs(mlir::linalg::GenericOp op, mlir::AffineMap toLoops,
               llvm::SmallVectorImpl<mlir::Value> &inputs,
               llvm::SmallVectorImpl<mlir::AffineMap> &maps);
/// Computes anew a `value` of the body `source`, whose arguments are mapped.
mlir::Value cloneScale(mlir::OpBuilder &builder, mlir::Value value,
                       mlir::IRMapping &mapping, mlir::Block *source);

/// Takes the zero points of a product of bytes out of its sum.
bool hoistZeroPoints(mlir::RewriterBase &rewriter, mlir::linalg::GenericOp op);

/// Turns a collapse_shape and then `expand` into the reverse, if both shapes
/// are static, and groupings of a finer one.
bool refineReshapes(mlir::RewriterBase &rewriter,
                    mlir::tensor::ExpandShapeOp expand);

} // namespace heddle

#endif // HEDDLE_LINALG_LAYERS_LAYERS_H
