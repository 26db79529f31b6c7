//===- SiteBuilder.cpp - Building calls to the machine --------------------===//

#include "Simulator/Instrument/SiteBuilder.h"

#include "Simulator/Instrument/Instrument.h"
#include "Support/Refusal.h"

using namespace mlir;
using namespace heddle::sim;
using llvm::formatv;

llvm::Error heddle::sim::refuseUnmodelled(Operation *op) {
  return refuse(op,
                formatv("the simulator does not model '{0}'", op->getName()));
}

Value SiteBuilder::addSite(Site site) {
  site.location = heddle::describe(getLoc());
  kernel.sites.push_back(std::move(site));
  return getI32(kernel.sites.size() - 1);
}

Value SiteBuilder::call(StringRef name, Type result, ValueRange operands) {
  auto callee = host.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    auto builder = OpBuilder::atBlockBegin(host.getBody());
    callee = LLVM::LLVMFuncOp::create(
        builder, host.getLoc(), name,
        LLVM::LLVMFunctionType::get(
            result ? result : LLVM::LLVMVoidType::get(getContext()),
            llvm::to_vector(operands.getTypes())));
  }
  return LLVM::CallOp::create(*this, callee, operands).getResult();
}

void SiteBuilder::replace(Operation *op, Site site, ValueRange operands,
                          Value predicate) {
  constexpr uint64_t kOperandBytes = 256;
  if (!operandSpace)
    operandSpace = allocate(kOperandBytes);
  uint64_t offset = 0;
  for (Value operand : operands) {
    LLVM::StoreOp::create(*this, operand, advance(operandSpace, offset), 4);
    offset += dataLayout.getTypeSize(operand.getType());
  }
  Value number = addSite(std::move(site));
  if (predicate)
    number = LLVM::SelectOp::create(*this, predicate, number, getI32(kNoSite));
  call(symbols::kExecute, nullptr, {number, operandSpace});
  for (Value result : op->getResults())
    result.replaceAllUsesWith(
        LLVM::LoadOp::create(*this, result.getType(), operandSpace, 4));
  op->erase();
}

void SiteBuilder::replaceWithWords(Operation *op, Site site,
                                   ValueRange operands, Value predicate) {
  replace(op, std::move(site),
          llvm::map_to_vector(operands, [&](Value v) { return toWord(v); }),
          predicate);
}

Value SiteBuilder::allocate(uint64_t bytes) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&getBlock()->getParent()->front());
  return LLVM::AllocaOp::create(*this, getPointerType(), getI8Type(),
                                getI32(bytes), 16);
}

Value SiteBuilder::getI32(uint64_t value) {
  return LLVM::ConstantOp::create(*this, getI32Type(),
                                  static_cast<int32_t>(value));
}

Value SiteBuilder::toWord(Value value) {
  Type word = getI64Type();
  if (isa<LLVM::LLVMPointerType>(value.getType()))
    return LLVM::PtrToIntOp::create(*this, word, value);
  if (isa<FloatType>(value.getType()))
    value = LLVM::BitcastOp::create(
        *this, getIntegerType(value.getType().getIntOrFloatBitWidth()), value);
  return value.getType() == word ? value
                                 : LLVM::ZExtOp::create(*this, word, value);
}

Value SiteBuilder::advance(Value base, uint64_t bytes) {
  return LLVM::GEPOp::create(
      *this, getPointerType(), getI8Type(), base,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(bytes)});
}
