//===- PackedF16.cpp - Arithmetic on two f16s at a time -------------------===//

#include "Threads/Distribute/PackedF16.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace heddle;

/// A conversion instruction is slow, and takes one number. The f16 0x6400 is
/// 1024, and its last place is worth 1, so with an unsigned byte in its low
/// bits it is exactly that much more. Flipping a signed byte's top bit adds
/// 128.
static Value convertBytes(ThreadBuilder &b, ArrayRef<Value> bytes,
                          bool isSigned) {
  auto halves = VectorType::get(2, b.getF16Type());
  Value word = arith::OrIOp::create(
      b, arith::ExtUIOp::create(b, b.getI32Type(), bytes[0]),
      arith::ShLIOp::create(b,
                            arith::ExtUIOp::create(b, b.getI32Type(), bytes[1]),
                            b.getI32(16)));
  word = arith::XOrIOp::create(b, word,
                               b.getI32(isSigned ? 0x64806480 : 0x64006400));
  return arith::SubFOp::create(
      b, LLVM::BitcastOp::create(b, halves, word),
      b.getConstant(SplatElementsAttr::get(
          halves, b.getF16FloatAttr(isSigned ? 1152 : 1024))));
}

Fragment heddle::emitPackedF16(ThreadBuilder &b, Operation *op,
                               ArrayRef<Fragment> inputs) {
  bool converts = isa<arith::SIToFPOp, arith::UIToFPOp>(op) &&
                  inputs[0].front().getType().isInteger(8);
  if ((!converts && !isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op)) ||
      !getElementTypeOrSelf(op->getResult(0)).isF16() || inputs[0].size() % 2)
    return {};
  auto type = VectorType::get(2, b.getF16Type());
  Fragment result;
  for (size_t reg = 0; reg < inputs[0].size(); reg += 2) {
    auto getPair = [&](unsigned input) {
      return ArrayRef(inputs[input]).slice(reg, 2);
    };
    result.append(b.unpack(
        converts ? convertBytes(b, getPair(0), isa<arith::SIToFPOp>(op))
                 : b.OpBuilder::create(
                        op->getLoc(), op->getName().getIdentifier(),
                        {b.pack(type, getPair(0)), b.pack(type, getPair(1))},
                        type, op->getAttrs())
                       ->getResult(0)));
  }
  return result;
}
