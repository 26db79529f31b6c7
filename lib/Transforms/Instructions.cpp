//===- Instructions.cpp - Choosing a matrix instruction -------------------===//

#include "Transforms/Instructions.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

NarrowOperand::NarrowOperand(Value operand) : value(operand) {
  // Two extensions of one kind are one.
  Operation *outer = operand.getDefiningOp();
  if (!isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(outer))
    return;
  isUnsigned = isa<arith::ExtUIOp>(outer);
  for (Operation *cast = outer; cast && cast->getName() == outer->getName();
       cast = value.getDefiningOp())
    value = cast->getOperand(0);
}

Type NarrowOperand::getType() const { return getElementTypeOrSelf(value); }

bool NarrowOperand::isHeldBy(Scalar scalar) const {
  return getType() == tile::getStorageType(scalar, value.getContext()) &&
         isUnsigned == (scalar == Scalar::U8);
}

static const char *describeTypes(MatrixFamily family) {
  switch (family) {
  case MatrixFamily::MmaSync:
    return "sm_80 and later take f16 or bf16 into f32, f16 into f16, i8 into "
           "i32, f64, and f32 as tf32";
  case MatrixFamily::Wgmma:
    return "sm_90a takes f16 or fp8 (E4M3FN, E5M2) into f32 or f16, bf16 into "
           "f32, i8 into i32, and f32 as tf32";
  }
  llvm_unreachable("unknown family");
}

llvm::Expected<const MatrixInstruction &>
heddle::chooseInstruction(vector::ContractionOp op, const Chip &chip,
                          MatrixFamily family, bool allowTf32) {
  NarrowOperand lhs(op.getLhs()), rhs(op.getRhs());
  Type acc = getElementTypeOrSelf(op.getAcc());
  int64_t depth = tile::getShape(op.getLhs()).col;
  const MatrixInstruction *shallowest = nullptr;
  for (const MatrixInstruction &row : getMatrixInstructions()) {
    if (row.family != family || !row.runsOn(chip) ||
        !lhs.isHeldBy(row.lhsType) || !rhs.isHeldBy(row.rhsType) ||
        acc != tile::getStorageType(row.accType, op.getContext()) ||
        op.getKind() != vector::CombiningKind::ADD)
      continue;
    if (row.lhsType == Scalar::TF32 && !allowTf32)
      return refuse(
          op, getName(family) + " would cut these f32 inputs to tf32's 11 bits",
          {"to allow that, set tf32 (--set tf32=true)",
           "the schedule matmul_plain keeps full precision"});
    if (depth % row.getK() == 0)
      return row;
    shallowest = &row;
  }
  if (shallowest)
    return refuse(op,
                  formatv("a K tile of {0} is not a multiple of {1}, the least "
                          "that {2} takes for {3}",
                          depth, shallowest->getK(), getName(family),
                          lhs.getType()),
                  {formatv("a K tile of {0} would work",
                           llvm::alignTo(depth, shallowest->getK()))});
  return refuse(op,
                formatv("{0} has no {1} for {2} times {3} into {4}", chip.name,
                        getName(family), lhs.getType(), rhs.getType(), acc),
                {describeTypes(family),
                 "the schedule matmul_plain takes any type on any chip"});
}
