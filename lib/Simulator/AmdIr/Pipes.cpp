//===- Pipes.cpp - The arithmetic that an LLVM instruction needs ----------===//

#include "Simulator/AmdIr/Translator.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace heddle::sim;
using llvm::isa;
using enum Pipe;

static Cost classifyCall(const llvm::CallInst &call, uint16_t count) {
  const auto *intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call);
  if (!intrinsic || call.getType()->isVoidTy())
    return {None};
  llvm::StringRef name =
      llvm::Intrinsic::getBaseName(intrinsic->getIntrinsicID());
  auto has = [&](std::initializer_list<llvm::StringRef> parts) {
    return llvm::any_of(
        parts, [&](llvm::StringRef part) { return name.contains(part); });
  };
  if (has({"workitem", "workgroup", "fabs", ".ptr", "rsrc"}))
    return {None};
  if (call.getType()->getScalarType()->isDoubleTy())
    return {Double, count};
  if (has({".exp", ".log", ".rcp", ".rsq", ".sqrt", ".sin", ".cos"}))
    return {Pipe::Special, count};
  return {call.getType()->isFPOrFPVectorTy() ? Float : Integer, count};
}

Cost amd::classify(const llvm::Instruction &op) {
  // An exact quotient is an approximation, and Newton's steps.
  constexpr unsigned kQuotient = 10, kDivision = 20;
  if (op.isTerminator())
    return {op.getNumSuccessors() > 1 ? Branch : None};
  llvm::Type *type = op.getType(), *element = type->getScalarType();
  const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  unsigned lanes = vector ? vector->getNumElements() : 1;
  // One instruction takes two floats of 16 bits.
  if (element->is16bitFPTy() && !isa<llvm::CastInst>(op))
    lanes = (lanes + 1) / 2;
  auto times = [&](unsigned each) {
    return static_cast<uint16_t>(std::min<unsigned>(lanes * each, UINT16_MAX));
  };
  if (const auto *call = llvm::dyn_cast<llvm::CallInst>(&op))
    return classifyCall(*call, times(1));
  if (isa<llvm::GetElementPtrInst>(op))
    return {Integer, times(1)};
  if (isa<llvm::CastInst>(op))
    return {!isa<llvm::BitCastInst>(op) &&
                    (element->isFloatingPointTy() ||
                     op.getOperand(0)->getType()->isFPOrFPVectorTy())
                ? Float
                : None,
            times(1)};
  if (!isa<llvm::BinaryOperator, llvm::CmpInst, llvm::SelectInst>(op))
    return {None};
  if (element->isFloatingPointTy())
    return {element->isDoubleTy() ? Double : Float,
            times(op.getOpcode() == llvm::Instruction::FDiv ? kQuotient : 1)};
  unsigned each = element->getScalarSizeInBits() > 32 ? 2 : 1;
  if (op.isIntDivRem())
    each *= isa<llvm::Constant>(op.getOperand(1)) ? 2 : kDivision;
  return {Integer, times(each)};
}
