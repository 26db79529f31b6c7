//===- Views.h - Linalg operands, seen through other loops ------*- C++ -*-===//

#ifndef HEDDLE_LINALG_VIEWS_H
#define HEDDLE_LINALG_VIEWS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/PatternMatch.h"

namespace heddle {

mlir::Value toIndex(mlir::ImplicitLocOpBuilder &b, mlir::OpFoldResult number);
mlir::OpFoldResult multiply(mlir::ImplicitLocOpBuilder &b, mlir::OpFoldResult x,
                            mlir::OpFoldResult y);

/// Linalg takes for granted that its operands' sizes agree. A kernel cannot
/// tell, so the host checks those that are dynamic.
void assertSizesAgree(mlir::ImplicitLocOpBuilder &b, mlir::linalg::LinalgOp op,
                      llvm::ArrayRef<mlir::OpFoldResult> extents);

/// One digit of a new loop's index. It adds `scale` times itself to the index
/// of the old `loop`.
struct Digit {
  unsigned loop;
  mlir::OpFoldResult extent;
  int64_t scale = 1;
};

/// A new loop's digits, the most significant first.
using NewLoop = llvm::SmallVector<Digit, 2>;

/// A buffer as an op's loops index it.
struct IndexedBuffer {
  mlir::Value buffer;
  /// Linear, and from the old loops.
  mlir::AffineMap map;
  /// The dimensions in which an index out of bounds reads as zero.
  llvm::SmallVector<unsigned> guarded;
};

/// Whether strides can describe `operand` along `loop`.
bool isStridedAlong(const IndexedBuffer &operand, const NewLoop &loop);

/// Returns a view of `operand` with a dimension for each of `loops` that it
/// depends on, and the map to those. It is the buffer itself if that will do,
/// else a strided view, else a tile.unfold. With `adds`, it is one that adds,
/// along all of `loops`.
std::pair<mlir::Value, mlir::AffineMap>
createView(mlir::ImplicitLocOpBuilder &b, const IndexedBuffer &operand,
           llvm::ArrayRef<NewLoop> loops, bool adds = false);

/// A view that starts `shift` elements after `buffer` does.
mlir::Value createStridedView(mlir::ImplicitLocOpBuilder &b, mlir::Value buffer,
                              mlir::Value shift,
                              llvm::ArrayRef<mlir::OpFoldResult> sizes,
                              llvm::ArrayRef<mlir::OpFoldResult> strides);

/// The length of `loop`.
mlir::OpFoldResult getExtent(mlir::ImplicitLocOpBuilder &b,
                             const NewLoop &loop);

/// Builds `op` anew on `loops`, of which the last `reductions` reduce.
/// `oldLoops` gives the loop that digits name for each of `op`'s own.
mlir::linalg::GenericOp rebuildOnLoops(
    mlir::ImplicitLocOpBuilder &b, mlir::linalg::LinalgOp op,
    llvm::ArrayRef<unsigned> oldLoops, llvm::ArrayRef<NewLoop> loops,
    unsigned reductions,
    llvm::ArrayRef<std::pair<mlir::Value, mlir::AffineMap>> operands);

/// A linalg.generic whose last `outputs` operands are written, and whose last
/// `reductions` loops reduce. `body` returns what it yields.
mlir::linalg::LinalgOp createGeneric(
    mlir::ImplicitLocOpBuilder &b,
    llvm::ArrayRef<std::pair<mlir::Value, mlir::AffineMap>> operands,
    size_t outputs, unsigned reductions,
    llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::OpBuilder &,
                                                      mlir::ValueRange)>
        body);

/// Answers each memref.dim of a tile.unfold in `scope`.
void resolveViewSizes(mlir::RewriterBase &rewriter, mlir::Operation *scope);

/// Gives the host code that still uses a tile.unfold a real copy to work on, so
/// that every prefix of a schedule can run.
void materializeViews(mlir::RewriterBase &rewriter, mlir::Operation *scope);

/// Likewise puts linalg in the place of each tile.softmax_step.
void expandSoftmaxSteps(mlir::RewriterBase &rewriter, mlir::Operation *scope);

} // namespace heddle

#endif // HEDDLE_LINALG_VIEWS_H
