//===- SlotCounters.cpp - Rings that count in bytes -----------------------===//

#include "CodeGen/SlotCounters.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace PatternMatch;

static std::optional<uint64_t> getShift(const Value *value) {
  uint64_t bits = 0;
  if (value->getType()->isIntegerTy(32) &&
      match(value, m_Shl(m_Value(), m_ConstantInt(bits))) && bits < 32)
    return bits;
  return std::nullopt;
}

/// A shift distributes over these, even where it overflows.
static bool isCounting(const Value *value) {
  auto *op = dyn_cast<Instruction>(value);
  return op && op->getType()->isIntegerTy(32) &&
         is_contained<unsigned>({Instruction::PHI, Instruction::Add,
                                 Instruction::And, Instruction::Xor,
                                 Instruction::Select},
                                op->getOpcode());
}

/// Whether `value` is `slot == last`, where `slot` counts up to `last` and
/// wraps. Only then is it sure that a shift loses no bits that the comparison
/// sees.
static bool survivesShift(Value *value, uint64_t bits) {
  Value *slot = nullptr;
  uint64_t last = 0;
  if (!match(value, m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(slot),
                                   m_ConstantInt(last))) ||
      !isa<PHINode>(slot) || bit_width(last) + bits >= 32)
    return false;
  return all_of(cast<PHINode>(slot)->incoming_values(), [&](Value *next) {
    uint64_t start = 0;
    return (match(next, m_ConstantInt(start)) && start <= last) ||
           match(next, m_Select(m_Specific(value), m_Zero(),
                                m_Add(m_Specific(slot), m_One())));
  });
}

/// The instructions that compute what `shift` shifts, if they only count round
/// a ring, and only for shifts.
static SetVector<Instruction *> findCounter(Instruction *shift) {
  SetVector<Instruction *> parts;
  auto add = [&](Value *value) {
    if (!isCounting(value) && !survivesShift(value, *getShift(shift)))
      return isa<ConstantInt>(value) && value->getType()->isIntegerTy(32);
    parts.insert(cast<Instruction>(value));
    return true;
  };
  add(shift->getOperand(0));
  bool wraps = false;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t index = 0; index < parts.size(); ++index) {
    Instruction *part = parts[index];
    wraps |= !isa<PHINode>(part) && part->getOpcode() != Instruction::Add;
    if (!all_of(part->operands(), add) ||
        !all_of(part->users(), [](const User *user) {
          return isCounting(user) || isa<ICmpInst>(user) || getShift(user);
        }))
      return {};
  }
  return wraps ? parts : SetVector<Instruction *>();
}

void heddle::scaleSlotCounters(Function &function) {
  SmallVector<std::pair<Instruction *, SetVector<Instruction *>>> counters;
  for (Instruction &op : instructions(function))
    if (getShift(&op))
      if (SetVector<Instruction *> parts = findCounter(&op); !parts.empty())
        counters.emplace_back(&op, parts);

  DenseMap<std::pair<Value *, uint64_t>, Instruction *> scaled;
  SmallVector<WeakTrackingVH> oldCounters;
  for (auto &[shift, parts] : counters) {
    Value *count = shift->getOperand(0);
    uint64_t bits = *getShift(shift);
    parts.remove_if(
        [&](Instruction *part) { return scaled.contains({part, bits}); });
    for (Instruction *part : parts) {
      Instruction *copy = scaled[{part, bits}] = part->clone();
      copy->insertBefore(part->getIterator());
      copy->dropPoisonGeneratingFlags();
      oldCounters.emplace_back(part);
    }
    for (Instruction *part : parts)
      for (Use &use : scaled.at({part, bits})->operands())
        if (auto *number = dyn_cast<ConstantInt>(use))
          use = ConstantInt::get(function.getContext(),
                                 number->getValue().shl(bits));
        else
          use = scaled.at({use.get(), bits});
    shift->replaceAllUsesWith(scaled.at({count, bits}));
    shift->eraseFromParent();
  }
  // Code generation drops the cycles that this leaves.
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(oldCounters);
}
