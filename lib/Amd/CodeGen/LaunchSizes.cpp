//===- LaunchSizes.cpp - The block's and the grid's sizes on AMD ----------===//

#include "Amd/CodeGen/LaunchSizes.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

/// Gives a function of a dimension the body that reads its entry of an array.
static void define(Function *function, unsigned offset, unsigned bits) {
  if (!function || !function->isDeclaration())
    return;
  function->setLinkage(GlobalValue::InternalLinkage);
  function->addFnAttr(Attribute::AlwaysInline);
  IRBuilder<> b(BasicBlock::Create(function->getContext(), "", function));
  Value *hidden = b.CreateIntrinsic(Intrinsic::amdgcn_implicitarg_ptr, {});
  Value *entry = b.CreateInBoundsGEP(
      b.getIntNTy(bits),
      b.CreateConstInBoundsGEP1_32(b.getInt8Ty(), hidden, offset),
      function->getArg(0));
  b.CreateRet(b.CreateZExt(b.CreateLoad(b.getIntNTy(bits), entry),
                           function->getReturnType()));
}

void heddle::readLaunchSizes(Module &module) {
  // These are the offsets of code object 5.
  define(module.getFunction("__ockl_get_num_groups"), 0, 32);
  define(module.getFunction("__ockl_get_local_size"), 12, 16);
}
