//===- Instructions.cpp - LLVM's instructions that only compute -----------===//

#include "Simulator/AmdIr/Translator.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace heddle;
using namespace heddle::sim;
using namespace heddle::sim::amd;
using llvm::ArrayRef;
using llvm::dyn_cast;
using llvm::Instruction;
using llvm::isa;

static constexpr Slot kZero = KernelBuilder::kZero;

static bool isWide(llvm::Type *type) {
  return type->getScalarSizeInBits() > 64;
}

Slots Translator::translateBinary(const llvm::BinaryOperator &op) {
  static const std::map<unsigned, Function> kFunctions = {
      {Instruction::Add, fn::add},
      {Instruction::Sub, fn::subtract},
      {Instruction::Mul, fn::multiply},
      {Instruction::UDiv, fn::divide},
      {Instruction::SDiv, fn::divide},
      {Instruction::URem, fn::remainder},
      {Instruction::SRem, fn::remainder},
      {Instruction::Shl, fn::shiftLeft},
      {Instruction::LShr, fn::shiftRight},
      {Instruction::AShr, fn::shiftRight},
      {Instruction::And, fn::bitAnd},
      {Instruction::Or, fn::bitOr},
      {Instruction::Xor, fn::bitXor},
      {Instruction::FAdd, fn::addReal},
      {Instruction::FSub, fn::subtractReal},
      {Instruction::FMul, fn::multiplyReal},
      {Instruction::FDiv, fn::divideReal},
      {Instruction::FRem, findLibraryFunction("fmod")}};
  unsigned code = op.getOpcode();
  llvm::Type *type = op.getType();
  // The optimiser moves the parts of vectors about in wide integers.
  if (const auto *distance = dyn_cast<llvm::ConstantInt>(op.getOperand(1));
      distance && op.isLogicalShift() && isWide(type) && type->isIntegerTy()) {
    auto bits = static_cast<int64_t>(distance->getLimitedValue(INT32_MAX));
    return repack(get(op.getOperand(0)), getWidths(type), getWidths(type),
                  code == Instruction::Shl ? -bits : bits);
  }
  bool isSigned = code == Instruction::SDiv || code == Instruction::SRem ||
                  code == Instruction::AShr;
  return map(kFunctions.at(code),
             op.isBitwiseLogicOp() ? Mode() : getMode(type, isSigned), type,
             {op.getOperand(0), op.getOperand(1)});
}

Slots Translator::translateComparison(const llvm::CmpInst &op) {
  using llvm::ICmpInst;
  llvm::CmpInst::Predicate test = op.getPredicate();
  llvm::Type *type = op.getOperand(0)->getType();
  Mode mode = type->isIntegerTy() && isWide(type) && op.isEquality()
                  ? Mode()
                  : getMode(type, op.isSigned());
  mode.detail =
      op.isFPPredicate() ? static_cast<unsigned>(test)
      : test == ICmpInst::ICMP_NE
          ? kLess | kGreater
          : (op.isTrueWhenEqual() ? kEqual : 0) |
                (ICmpInst::isLT(test) || ICmpInst::isLE(test) ? kLess : 0) |
                (ICmpInst::isGT(test) || ICmpInst::isGE(test) ? kGreater : 0);
  if (!isWide(type))
    return map(op.isFPPredicate() ? fn::compareReal : fn::compare, mode,
               op.getType(), {op.getOperand(0), op.getOperand(1)});
  Slot difference = kZero;
  for (Slot word :
       map(fn::bitXor, mode, type, {op.getOperand(0), op.getOperand(1)}))
    difference = b.compute(fn::bitOr, 64, difference, word);
  return {b.compute(fn::compare, mode, 1, difference)};
}

Slots Translator::translateCast(const llvm::CastInst &op) {
  llvm::Type *from = op.getSrcTy(), *to = op.getDestTy();
  const llvm::Value *input = op.getOperand(0);
  auto convert = [&](Function function, llvm::Type *integer, bool isSigned) {
    Mode mode = getMode(integer, isSigned);
    mode.type = getMode(from).type;
    mode.result = getMode(to).type;
    mode.rounding =
        function == fn::realToInteger ? Rounding::Zero : Rounding::Nearest;
    return map(function, mode, to, input);
  };
  switch (op.getOpcode()) {
  case Instruction::SExt:
    return convert(fn::convert, from, true);
  case Instruction::FPTrunc:
  case Instruction::FPExt:
    return convert(fn::convertReal, from, false);
  case Instruction::FPToSI:
  case Instruction::FPToUI:
    return convert(fn::realToInteger, to, isa<llvm::FPToSIInst>(op));
  case Instruction::SIToFP:
  case Instruction::UIToFP:
    return convert(fn::integerToReal, from, isa<llvm::SIToFPInst>(op));
  case Instruction::BitCast:
    return repack(get(input), getWidths(from), getWidths(to));
  default:
    break;
  }
  // The rest cut each element, or put zeros above it.
  Word window = 0;
  if (isa<llvm::AddrSpaceCastInst>(op) &&
      to->getPointerAddressSpace() == llvm::AMDGPUAS::FLAT_ADDRESS)
    window = from->getPointerAddressSpace() == llvm::AMDGPUAS::LOCAL_ADDRESS
                 ? getWindow(Space::Shared)
             : from->getPointerAddressSpace() == llvm::AMDGPUAS::PRIVATE_ADDRESS
                 ? getWindow(Space::Local)
                 : 0;
  Widths before = getWidths(from->getScalarType()),
         after = getWidths(to->getScalarType());
  Slots inputs = get(input), results;
  for (ArrayRef rest = inputs; !rest.empty();
       rest = rest.drop_front(before.size()))
    results.append(repack(rest.take_front(before.size()), before, after));
  for (Slot &result : results)
    result =
        window ? b.compute(fn::add, 64, result, b.getConstant(window)) : result;
  return results;
}

Slots Translator::translateVectorOp(const Instruction &op) {
  Slots slots = get(op.getOperand(0));
  size_t size = getWidths(op.getOperand(0)->getType()->getScalarType()).size();
  if (const auto *shuffle = dyn_cast<llvm::ShuffleVectorInst>(&op)) {
    slots.append(get(op.getOperand(1)));
    Slots results;
    for (int index : shuffle->getShuffleMask())
      llvm::append_range(
          results, ArrayRef(slots).slice(std::max(index, 0) * size, size));
    return results;
  }
  bool inserts = isa<llvm::InsertElementInst>(op);
  Slot index = getOne(op.getOperand(1 + inserts));
  std::optional<Word> known = b.findConstant(index);
  Slots element = inserts ? get(op.getOperand(1)) : Slots(size, kZero);
  for (size_t at = 0; at < slots.size(); ++at) {
    Slot &to = inserts ? slots[at] : element[at % size],
         from = inserts ? element[at % size] : slots[at];
    if (!known)
      to =
          b.compute(fn::select, 64, to, from,
                    b.compute(fn::bitXor, 64, index, b.getConstant(at / size)));
    else if (*known == at / size)
      to = from;
  }
  return inserts ? slots : element;
}

Slots Translator::translateOffset(const llvm::GetElementPtrInst &op) {
  unsigned bits = layout.getIndexSizeInBits(op.getAddressSpace());
  llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4> terms;
  llvm::APInt constant(bits, 0);
  if (bits > 64 || op.getAddressSpace() == llvm::AMDGPUAS::BUFFER_RESOURCE ||
      !op.collectOffset(layout, bits, terms, constant))
    refuse();
  // A fat pointer's offset is its last slot.
  size_t size = getWidths(op.getType()->getScalarType()).size(),
         lanes = getWidths(op.getType()).size() / size;
  Slots bases = get(op.getPointerOperand()), results;
  for (size_t lane = 0; lane < lanes; ++lane) {
    llvm::append_range(results,
                       ArrayRef(bases).slice(lane * size % bases.size(), size));
    Slot &sum = results.back();
    for (const auto &[index, scale] : terms) {
      Slots indices = get(index);
      sum = b.compute([](const Inputs &x) { return x.a + x.extend(x.b) * x.c; },
                      getMode(index->getType(), true), bits, sum,
                      indices[lane % indices.size()],
                      b.getConstant(scale.getZExtValue()));
    }
    if (!constant.isZero())
      sum =
          b.compute(fn::add, bits, sum, b.getConstant(constant.getZExtValue()));
  }
  return results;
}

Slots Translator::translate(const Instruction &op) {
  auto findMember = [&](ArrayRef<unsigned> indices) {
    size_t first = 0;
    llvm::Type *type = op.getOperand(0)->getType();
    for (unsigned index : indices) {
      for (unsigned before = 0; before < index; ++before)
        first += getWidths(llvm::ExtractValueInst::getIndexedType(type, before))
                     .size();
      type = llvm::ExtractValueInst::getIndexedType(type, index);
    }
    return first;
  };
  if (const auto *binary = dyn_cast<llvm::BinaryOperator>(&op))
    return translateBinary(*binary);
  if (const auto *comparison = dyn_cast<llvm::CmpInst>(&op))
    return translateComparison(*comparison);
  if (const auto *cast = dyn_cast<llvm::CastInst>(&op))
    return translateCast(*cast);
  if (const auto *offset = dyn_cast<llvm::GetElementPtrInst>(&op))
    return translateOffset(*offset);
  if (const auto *call = dyn_cast<llvm::CallInst>(&op))
    return translateCall(*call);
  if (isa<llvm::ExtractElementInst, llvm::InsertElementInst,
          llvm::ShuffleVectorInst>(op))
    return translateVectorOp(op);
  if (const auto *extract = dyn_cast<llvm::ExtractValueInst>(&op))
    return Slots(ArrayRef(get(op.getOperand(0)))
                     .slice(findMember(extract->getIndices()),
                            getWidths(op.getType()).size()));
  if (const auto *insert = dyn_cast<llvm::InsertValueInst>(&op)) {
    Slots slots = get(op.getOperand(0));
    llvm::copy(get(op.getOperand(1)),
               slots.begin() + findMember(insert->getIndices()));
    return slots;
  }
  if (isa<llvm::SelectInst>(op))
    return map(fn::select, {}, op.getType(),
               {op.getOperand(1), op.getOperand(2), op.getOperand(0)});
  if (isa<llvm::FreezeInst>(op))
    return get(op.getOperand(0));
  if (op.getOpcode() == Instruction::FNeg)
    return map(
        [](const Inputs &x) { return x.a ^ Word{1} << (x.mode.bits - 1); },
        getMode(op.getType()), op.getType(), op.getOperand(0));
  return translateAccess(op);
}
