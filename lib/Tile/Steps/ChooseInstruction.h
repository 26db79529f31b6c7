//===- ChooseInstruction.h - Choosing a matrix instruction ------*- C++ -*-===//

#ifndef HEDDLE_TILE_STEPS_CHOOSEINSTRUCTION_H
#define HEDDLE_TILE_STEPS_CHOOSEINSTRUCTION_H

#include "Analysis/Contraction.h"
#include "Tile/Steps/Steps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace heddle {

/// What the choice of an instruction depends on.
struct ProductTypes {
  mlir::Operation *op;
  NarrowOperand lhs, rhs;
  mlir::Type acc;
  int64_t depth;
  /// Whether the lhs is in the layout of another product's sums.
  bool takesSums = false;
  MmaMetadata metadata = MmaMetadata::None;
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

#endif // HEDDLE_TILE_STEPS_CHOOSEINSTRUCTION_H
