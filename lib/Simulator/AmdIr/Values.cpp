//===- Values.cpp - The slots of LLVM's values ----------------------------===//

#include "Simulator/AmdIr/Translator.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/Constants.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace heddle;
using namespace heddle::sim;
using namespace heddle::sim::amd;
using llvm::ArrayRef;
using llvm::dyn_cast;
using llvm::Instruction;
using llvm::isa;

Widths Translator::getWidths(llvm::Type *type) {
  constexpr uint64_t kMaxBytes = 1 << 16;
  Widths widths;
  if (type->isVoidTy())
    return widths;
  if (!type->isSized() || type->isScalableTy() ||
      layout.getTypeAllocSize(type) > kMaxBytes)
    refuse();
  if (isa<llvm::StructType>(type)) {
    for (llvm::Type *member : type->subtypes())
      widths.append(getWidths(member));
  } else if (type->isArrayTy() || type->isVectorTy()) {
    Widths element = getWidths(type->getContainedType(0));
    uint64_t count =
        type->isArrayTy()
            ? type->getArrayNumElements()
            : llvm::cast<llvm::FixedVectorType>(type)->getNumElements();
    for (uint64_t i = 0; i < count && !element.empty(); ++i)
      widths.append(element);
  } else {
    for (uint64_t bits = layout.getTypeSizeInBits(type); bits;
         bits -= widths.back())
      widths.push_back(std::min<uint64_t>(bits, 64));
  }
  return widths;
}

Mode Translator::getMode(llvm::Type *type, bool isSigned) {
  type = type->getScalarType();
  uint64_t bits = layout.getTypeSizeInBits(type);
  if (bits > 64)
    refuse();
  Element element = type->isHalfTy()     ? Element::F16
                    : type->isBFloatTy() ? Element::BF16
                    : type->isDoubleTy() ? Element::F64
                                         : Element::F32;
  return {static_cast<uint8_t>(bits), isSigned, element, element};
}

Slots Translator::addRegisters(llvm::Type *type) {
  return llvm::map_to_vector(getWidths(type),
                             [&](unsigned) { return b.addRegister(); });
}

Slot Translator::getAddress(const llvm::GlobalVariable &variable) {
  if (auto found = addresses.find(&variable); found != addresses.end())
    return found->second;
  uint64_t bytes = variable.getValueType()->isSized()
                       ? layout.getTypeAllocSize(variable.getValueType())
                       : UINT64_MAX;
  if (bytes > KernelBuilder::kMaxGlobalBytes)
    b.fail("@" + variable.getName() + " is larger than 1 GiB");
  if (variable.getAddressSpace() == llvm::AMDGPUAS::LOCAL_ADDRESS)
    return addresses[&variable] = b.addShared(
               bytes, layout
                          .getValueOrABITypeAlignment(variable.getAlign(),
                                                      variable.getValueType())
                          .value());
  if (!variable.hasInitializer())
    b.fail("@" + variable.getName() + " has no definition to simulate");
  GlobalVariable &global = source.globals[&variable];
  if (!global.data) {
    global = makeGlobalVariable(bytes, !variable.isConstant());
    auto *initial = const_cast<llvm::Constant *>(variable.getInitializer());
    for (uint64_t at = 0; at < bytes && !initial->isNullValue(); ++at) {
      llvm::Constant *byte = llvm::ConstantFoldLoadFromConst(
          initial, llvm::Type::getInt8Ty(variable.getContext()),
          llvm::APInt(64, at), layout);
      if (!llvm::isa_and_present<llvm::ConstantInt, llvm::UndefValue>(byte))
        b.fail("the simulator does not model the addresses that @" +
               variable.getName() + " starts with");
      if (auto *number = dyn_cast<llvm::ConstantInt>(byte))
        global.data.get()[at] = static_cast<std::byte>(number->getZExtValue());
    }
  }
  return addresses[&variable] = b.addGlobal(global);
}

Slots Translator::getConstant(const llvm::Constant *constant) {
  llvm::Type *type = constant->getType();
  if (const auto *variable = dyn_cast<llvm::GlobalVariable>(constant))
    return {getAddress(*variable)};
  if (const auto *expression = dyn_cast<llvm::ConstantExpr>(constant)) {
    std::unique_ptr<Instruction, llvm::ValueDeleter> op(
        expression->getAsInstruction());
    return translate(*op);
  }
  Widths widths = getWidths(type);
  if (isa<llvm::UndefValue>(constant) || constant->isNullValue())
    return Slots(widths.size(), KernelBuilder::kZero);
  Slots slots;
  if (type->isAggregateType() || type->isVectorTy()) {
    for (unsigned i = 0; slots.size() < widths.size(); ++i)
      slots.append(getConstant(constant->getAggregateElement(i)));
    return slots;
  }
  if (!isa<llvm::ConstantInt, llvm::ConstantFP>(constant))
    b.fail("the simulator does not model pointers to functions");
  llvm::APInt bits =
      isa<llvm::ConstantInt>(constant)
          ? constant->getUniqueInteger()
          : llvm::cast<llvm::ConstantFP>(constant)->getValue().bitcastToAPInt();
  for (unsigned width : widths)
    slots.push_back(
        b.getConstant(bits.extractBitsAsZExtValue(width, 64 * slots.size())));
  return slots;
}

Slots Translator::get(const llvm::Value *value) {
  if (const auto *constant = dyn_cast<llvm::Constant>(value))
    return getConstant(constant);
  auto found = calls.back().values.find(value);
  if (found == calls.back().values.end())
    refuse();
  return found->second;
}

Slot Translator::getOne(const llvm::Value *value) {
  Slots slots = get(value);
  if (slots.size() != 1)
    refuse();
  return slots.front();
}

Slots Translator::repack(ArrayRef<Slot> slots, ArrayRef<unsigned> from,
                         ArrayRef<unsigned> to, int64_t first) {
  Slots results;
  size_t next = 0;
  int64_t start = 0;
  for (unsigned width : to) {
    std::optional<Slot> whole;
    int64_t end = first + width;
    while (next < slots.size() && start < end) {
      int64_t stop = start + from[next], low = std::max(start, first),
              high = std::min(stop, end);
      if (low < high) {
        Slot part = high - low == from[next]
                        ? slots[next]
                        : b.extract(slots[next], low - start, high - low);
        whole = low == first
                    ? part
                    : b.pack({whole.value_or(KernelBuilder::kZero), part},
                             low - first);
      }
      if (stop > end)
        break;
      start = stop;
      ++next;
    }
    results.push_back(whole.value_or(KernelBuilder::kZero));
    first = end;
  }
  return results;
}

Slots Translator::map(Function function, Mode mode, llvm::Type *result,
                      ArrayRef<const llvm::Value *> inputs) {
  auto lanes =
      llvm::map_to_vector(inputs.take_front(3),
                          [&](const llvm::Value *input) { return get(input); });
  lanes.resize(3, {KernelBuilder::kZero});
  Slots results;
  Widths widths = getWidths(result);
  for (auto [index, bits] : llvm::enumerate(widths)) {
    auto pick = [&, index = index](const Slots &slots) {
      return slots[index * slots.size() / widths.size()];
    };
    results.push_back(b.compute(function, mode, bits, pick(lanes[0]),
                                pick(lanes[1]), pick(lanes[2])));
  }
  return results;
}
