//===- Instructions.h - Choosing a matrix instruction -----------*- C++ -*-===//

#ifndef HEDDLE_TRANSFORMS_INSTRUCTIONS_H
#define HEDDLE_TRANSFORMS_INSTRUCTIONS_H

#include "Tile/TileOps.h"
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

/// The deepest instruction of `family` that suits the types and K of `op`.
llvm::Expected<const MatrixInstruction &>
chooseInstruction(mlir::vector::ContractionOp op, const Chip &chip,
                  MatrixFamily family, bool allowTf32);

} // namespace heddle

#endif // HEDDLE_TRANSFORMS_INSTRUCTIONS_H
