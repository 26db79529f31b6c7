//===- Instructions.h - Choosing a matrix instruction -----------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORMS_INSTRUCTIONS_H
#define HEDDLE_TRANSFORMS_INSTRUCTIONS_H

#include "Transforms/Steps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace heddle {

/// An operand before the extension that the instruction will do itself.
struct NarrowOperand {
  explicit NarrowOperand(mlir::Value operand);

  mlir::Type getType() const;
  bool isHeldBy(Scalar scalar) const;

  mlir::Value value;
  bool isUnsigned = false;
};

/// What the choice of an instruction depends on.
struct ProductTypes {
  mlir::Operation *op;
  NarrowOperand lhs, rhs;
  mlir::Type acc;
  int64_t depth;
};

ProductTypes describeProduct(mlir::vector::ContractionOp op);

/// The chip that a step for `family` assumes where none is recorded.
llvm::StringRef getUsualChip(MatrixFamily family);

/// The deepest instruction that suits the types and K, of the largest shape
/// that `divides` takes, or else of the smallest. Where there is a choice, a
/// lane's sums run along a row if `wantsRows`.
llvm::Expected<const MatrixInstruction &>
chooseInstruction(const ProductTypes &product, const Chip &chip,
                  const MatrixOptions &options, bool wantsRows,
                  llvm::function_ref<bool(Coord)> divides);

} // namespace heddle

#endif // HEDDLE_TRANSFORMS_INSTRUCTIONS_H
