//===- CopyLoops.cpp - Cheap addresses for cp.async -----------------------===//
//
// Each rewrite writes one plain instruction as inline assembly. That hides it
// from LLVM's back end, and not from ptxas.
//
//===----------------------------------------------------------------------===//

#include "Nvidia/CodeGen/CopyLoops.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

constexpr unsigned kSource = 1, kSize = 2;

static Value *emitOpaque(IRBuilder<> &builder, StringRef text,
                         StringRef constraints, ArrayRef<Value *> operands) {
  SmallVector<Type *> types(map_range(operands, std::mem_fn(&Value::getType)));
  return builder.CreateCall(
      InlineAsm::get(FunctionType::get(types.front(), types, false), text,
                     constraints, /*hasSideEffects=*/false),
      operands);
}

/// A predicated copy reads `a && b ? 16 : 0` bytes. LLVM would make that two
/// selects, and ptxas turns only a single one back into a predicate.
static void keepPredicate(CallInst *copy) {
  auto *size = copy->arg_size() > kSize
                   ? dyn_cast<SelectInst>(copy->getArgOperand(kSize))
                   : nullptr;
  if (!size || isa<CmpInst>(size->getCondition()))
    return;
  IRBuilder<> builder(size);
  size->replaceAllUsesWith(emitOpaque(
      builder, "selp.b32 $0, $1, $2, $3;", "=r,r,r,b",
      {size->getTrueValue(), size->getFalseValue(), size->getCondition()}));
  size->eraseFromParent();
}

namespace {
/// Copies whose sources step together, within an immediate offset of the first.
struct Walker {
  const SCEVAddRecExpr *source;
  SmallVector<std::pair<CallInst *, int64_t>> copies;
};
} // namespace

/// Whether working `address` out before its loop might divide by zero. It does
/// not if the kernel has divided by the same number by then.
static bool risksDivision(const SCEV *address, const DomTreeNode *entry,
                          ScalarEvolution &evolution) {
  return SCEVExprContains(address, [&](const SCEV *part) {
    auto *quotient = dyn_cast<SCEVUDivExpr>(part);
    if (!quotient || evolution.isKnownNonZero(quotient->getRHS()))
      return false;
    for (const DomTreeNode *node = entry; node; node = node->getIDom())
      for (Instruction &op : *node->getBlock())
        if (op.isIntDivRem() && evolution.isSCEVable(op.getType()) &&
            evolution.getTypeSizeInBits(op.getType()) <=
                evolution.getTypeSizeInBits(quotient->getType()) &&
            evolution.getNoopOrZeroExtend(evolution.getSCEV(op.getOperand(1)),
                                          quotient->getType()) ==
                quotient->getRHS())
          return false;
    return true;
  });
}

/// Gives each walker a pointer of its own, which costs one addition a trip.
/// LLVM would rather multiply strides out again, to save the registers.
static void walkPointers(Loop &loop, ArrayRef<CallInst *> copies,
                         ScalarEvolution &evolution,
                         const DominatorTree &dominators) {
  constexpr int64_t kMaxOffset = 2047;
  constexpr size_t kMaxWalkers = 8;
  SmallVector<Walker> walkers;
  SCEVExpander expander(evolution, "walk");
  BasicBlock *entry = loop.getLoopPreheader(), *latch = loop.getLoopLatch();
  if (!entry || !latch)
    return;
  for (CallInst *copy : copies) {
    auto *source = dyn_cast<SCEVAddRecExpr>(
        evolution.getSCEV(copy->getArgOperand(kSource)->stripPointerCasts()));
    if (!source || source->getLoop() != &loop || !source->isAffine() ||
        risksDivision(source, dominators.getNode(entry), evolution))
      continue;
    int64_t offset = 0;
    Walker *near = find_if(walkers, [&](const Walker &walker) {
      std::optional<APInt> distance =
          evolution.computeConstantDifference(source, walker.source);
      offset = distance ? distance->getSExtValue() : 0;
      return distance && distance->abs().ule(kMaxOffset);
    });
    if (near == walkers.end())
      walkers.push_back({source, {{copy, 0}}});
    else
      near->copies.emplace_back(copy, offset);
  }
  // With constant strides, ptxas does better from a single pointer.
  if (walkers.size() > kMaxWalkers || all_of(walkers, [](const Walker &walker) {
        return isa<SCEVConstant>(walker.source->getOperand(1));
      }))
    return;

  SmallVector<WeakTrackingVH> replaced;
  for (const Walker &walker : walkers) {
    auto expand = [&](const SCEV *part) {
      return expander.expandCodeFor(part, nullptr, entry->getTerminator());
    };
    Value *start = expand(walker.source->getStart()),
          *step = expand(walker.source->getOperand(1));
    Type *type = walker.copies[0].first->getArgOperand(kSource)->getType();
    IRBuilder<> builder(entry->getTerminator());
    start = builder.CreateAddrSpaceCast(start, type);
    builder.SetInsertPoint(loop.getHeader()->begin());
    PHINode *pointer = builder.CreatePHI(type, 2);
    builder.SetInsertPoint(latch->getTerminator());
    pointer->addIncoming(start, entry);
    pointer->addIncoming(
        emitOpaque(builder, "add.s64 $0, $1, $2;", "=l,l,l", {pointer, step}),
        latch);
    for (auto [copy, offset] : walker.copies) {
      builder.SetInsertPoint(copy);
      replaced.emplace_back(copy->getArgOperand(kSource));
      copy->setArgOperand(
          kSource, builder.CreatePtrAdd(pointer, builder.getInt64(offset)));
    }
  }
  expander.clear();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

void heddle::tidyCopyLoops(Function &function,
                           FunctionAnalysisManager &analyses) {
  SmallVector<CallInst *> copies;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
      if (StringRef name = call->getCalledFunction()->getName();
          name.starts_with("llvm.nvvm.cp.async.ca.") ||
          name.starts_with("llvm.nvvm.cp.async.cg."))
        copies.push_back(call);
  if (copies.empty())
    return;
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  MapVector<Loop *, SmallVector<CallInst *>> byLoop;
  for (CallInst *copy : copies)
    if (Loop *loop = loops.getLoopFor(copy->getParent()))
      byLoop[loop].push_back(copy);
  for (auto &[loop, own] : byLoop)
    walkPointers(*loop, own,
                 analyses.getResult<ScalarEvolutionAnalysis>(function),
                 analyses.getResult<DominatorTreeAnalysis>(function));
  for_each(copies, keepPredicate);
}
