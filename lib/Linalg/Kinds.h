//===- Kinds.h - How the ops between products walk memory -------*- C++ -*-===//

#ifndef HEDDLE_LINALG_KINDS_H
#define HEDDLE_LINALG_KINDS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace heddle {

constexpr llvm::StringLiteral kSoftmax = "softmax",
                              kRowReduction = "row_reduction",
                              kColumnReduction = "column_reduction",
                              kWindow = "window", kTranspose = "transpose",
                              kElementwise = "elementwise";
constexpr std::array<llvm::StringRef, 6> kOpKinds = {
    kSoftmax, kRowReduction, kColumnReduction,
    kWindow,  kTranspose,    kElementwise};

/// Which of those `op` is. Empty for none: a product of matrices, a reduction
/// that must take its terms one by one, or an op with no form on tiles.
llvm::StringRef getOpKind(mlir::Operation *op);

/// The product of the sizes of the loops of `op` that are of `kind`; none if
/// one is dynamic.
std::optional<int64_t> countSteps(mlir::linalg::LinalgOp op,
                                  mlir::utils::IteratorType kind);

/// The ops of `kind` among `ops`, without those that tiling would fuse into an
/// earlier one, or into a reduction among `ops`.
llvm::SmallVector<mlir::Operation *>
findGroupRoots(llvm::ArrayRef<mlir::Operation *> ops, llvm::StringRef kind);

} // namespace heddle

#endif // HEDDLE_LINALG_KINDS_H
