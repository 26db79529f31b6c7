//===- MatrixInstruction.h - The table of matrix instructions ---*- C++ -*-===//

#ifndef HEDDLE_TARGET_MATRIXINSTRUCTION_H
#define HEDDLE_TARGET_MATRIXINSTRUCTION_H

#include "Layout/RegisterLayout.h"
#include "Target/Chip.h"

namespace heddle {

/// An element type as the hardware sees it: signedness and tf32 included.
enum class Scalar : uint8_t { F16, BF16, TF32, F32, F64, S8, U8, S32 };
llvm::StringRef getName(Scalar scalar);

/// One warp-wide instruction: acc (MxN) += lhs (MxK) * rhs (KxN).
struct MatrixInstruction {
  Scalar lhsType, rhsType, accType;
  /// One warp's fragments. Registers count in the instruction's operand order.
  RegisterLayout lhs, rhs, acc;
  int minSmVersion;

  int64_t getM() const { return acc.shape.row; }
  int64_t getN() const { return acc.shape.col; }
  int64_t getK() const { return lhs.shape.col; }
  /// For example "m16n8k16.f16.f16.f32": shape, lhs, rhs and accumulator.
  std::string getName() const;
  bool runsOn(const Chip &chip) const { return chip.smVersion >= minSmVersion; }
};

/// Of the instructions with the same types, the deepest comes first.
llvm::ArrayRef<MatrixInstruction> getMatrixInstructions();

/// Returns null for an unknown name.
const MatrixInstruction *lookupMatrixInstruction(llvm::StringRef name);

} // namespace heddle

#endif // HEDDLE_TARGET_MATRIXINSTRUCTION_H
