//===- WgmmaAssembly.cpp - wgmma with its A in registers ------------------===//
//
// Only assembly can say that. It becomes NVVM's op, with a descriptor of zero
// for A. Any other assembly stays, to be refused.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instrument/Instrument.h"
#include "Simulator/Instrument/SiteBuilder.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace heddle::sim;

static constexpr unsigned kLhsRegisters = 4;

/// Whether the operands are D, A, B's descriptor, and with `adds` D again.
static bool hasUsualOperands(LLVM::InlineAsmOp op, StringRef text, size_t sums,
                             bool adds) {
  std::string expected = "{", ties;
  for (size_t index : llvm::seq(sums + kLhsRegisters + 1)) {
    expected += !index                          ? "$"
                : index == sums                 ? "}, {$"
                : index == sums + kLhsRegisters ? "}, $"
                                                : ", $";
    expected += std::to_string(index);
    if (adds && index < sums)
      ties += "," + std::to_string(index);
  }
  return text == expected &&
         op.getConstraints().ends_with(",r,r,r,r,l" + ties) &&
         op.getNumOperands() == kLhsRegisters + 1 + (adds ? sums : 0) &&
         op.getOperand(kLhsRegisters).getType().isInteger(64) &&
         llvm::all_of(op.getOperands().take_front(kLhsRegisters),
                      [](Value word) { return word.getType().isInteger(32); });
}

/// `words` as one struct: the one that they came from, if there is one.
static Value pack(SiteBuilder &b, Type type, ValueRange words) {
  auto first =
      words.empty() ? nullptr : words[0].getDefiningOp<LLVM::ExtractValueOp>();
  if (first && first.getContainer().getType() == type &&
      llvm::all_of(llvm::enumerate(words), [&](auto word) {
        auto part = word.value().template getDefiningOp<LLVM::ExtractValueOp>();
        return part && part.getContainer() == first.getContainer() &&
               std::cmp_equal(part.getPosition().front(), word.index());
      }))
    return first.getContainer();
  Value packed = LLVM::PoisonOp::create(b, type);
  for (auto [index, word] : llvm::enumerate(words))
    packed = LLVM::InsertValueOp::create(b, packed, word,
                                         ArrayRef{static_cast<int64_t>(index)});
  return packed;
}

static void raiseAssembly(SiteBuilder &b, LLVM::InlineAsmOp op, HeldLhs &held) {
  static const llvm::Regex kForm(
      R"(^wgmma\.mma_async\.sync\.aligned\.m64n([0-9]{1,3})k16\.(f16|f32)\.)"
      R"((b?f16)\.(b?f16) (.*), ([01]), 1, 1, ([01]);$)");
  SmallVector<StringRef> parts;
  auto type = op.getRes()
                  ? dyn_cast<LLVM::LLVMStructType>(op.getRes().getType())
                  : nullptr;
  if (!type || !kForm.match(op.getAsmString(), &parts))
    return;
  bool adds = parts[6] == "1";
  if (!hasUsualOperands(op, parts[5], type.getBody().size(), adds))
    return;
  b.setInsertionPoint(op);
  b.setLoc(op.getLoc());
  Value sums = pack(b, type, op.getOperands().drop_front(kLhsRegisters + 1));
  auto getType = [&](unsigned part) {
    return *NVVM::symbolizeWGMMATypes(parts[part]);
  };
  Operation *raised = NVVM::WgmmaMmaAsyncOp::create(
      b, type, sums, LLVM::ConstantOp::create(b, b.getI64Type(), 0),
      op.getOperand(kLhsRegisters),
      b.getAttr<NVVM::MMAShapeAttr>(64, std::stoi(parts[1].str()), 16),
      getType(3), getType(4), getType(2),
      adds ? NVVM::WGMMAScaleOut::one : NVVM::WGMMAScaleOut::zero,
      NVVM::WGMMAScaleIn::one, NVVM::WGMMAScaleIn::one, NVVM::MMALayout::row,
      parts[7] == "1" ? NVVM::MMALayout::row : NVVM::MMALayout::col,
      /*satfinite=*/nullptr);
  held[raised] = op.getOperands().take_front(kLhsRegisters);
  op->replaceAllUsesWith(raised);
  op.erase();
}

HeldLhs heddle::sim::raiseWgmmaAssembly(SiteBuilder &b, Region &body) {
  HeldLhs held;
  for (auto op : llvm::to_vector(body.getOps<LLVM::InlineAsmOp>()))
    raiseAssembly(b, op, held);
  for (auto op : llvm::to_vector(body.getOps<LLVM::ExtractValueOp>()))
    if (op->use_empty() && held.contains(op.getContainer().getDefiningOp()))
      op.erase();
  return held;
}
