//===- Masks.cpp - Masked loads and stores --------------------------------===//

#include "Simulator/Instrument/SiteBuilder.h"

using namespace mlir;
using namespace heddle::sim;

/// Makes an access of each element, as the back ends do. One that is masked off
/// goes to memory of the thread's own. `pointers` is one, or one per element;
/// `data` is what is stored, or what a load passes through.
static void scalarize(SiteBuilder &b, Operation *op, Value pointers, Value mask,
                      Value data) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  auto type = cast<VectorType>(op->getNumResults() ? op->getResult(0).getType()
                                                   : data.getType());
  Type element = type.getElementType(),
       pointerType = getElementTypeOrSelf(pointers);
  Value spare = b.toWord(b.allocate(b.dataLayout.getTypeSize(element)));
  Value result = data ? data : LLVM::ZeroOp::create(b, type);
  for (int32_t index : llvm::seq<int32_t>(type.getNumElements())) {
    auto get = [&](Value vector) -> Value {
      return LLVM::ExtractElementOp::create(b, vector, b.getI32(index));
    };
    Value own = isa<VectorType>(pointers.getType())
                    ? get(pointers)
                    : LLVM::GEPOp::create(b, pointerType, element, pointers,
                                          ArrayRef<LLVM::GEPArg>{index});
    Value pointer = LLVM::IntToPtrOp::create(
        b, pointerType,
        LLVM::SelectOp::create(b, get(mask), b.toWord(own), spare).getResult());
    if (!op->getNumResults()) {
      LLVM::StoreOp::create(b, get(data), pointer);
      continue;
    }
    Value loaded = LLVM::SelectOp::create(
        b, get(mask), LLVM::LoadOp::create(b, element, pointer), get(result));
    result = LLVM::InsertElementOp::create(b, result, loaded, b.getI32(index));
  }
  if (op->getNumResults())
    op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

void heddle::sim::scalarizeMaskedAccesses(SiteBuilder &b, Region &body) {
  body.walk([&](Operation *op) {
    if (isa<LLVM::MaskedLoadOp, LLVM::masked_gather>(op))
      scalarize(b, op, op->getOperand(0), op->getOperand(1),
                op->getNumOperands() > 2 ? op->getOperand(2) : Value());
    else if (isa<LLVM::MaskedStoreOp, LLVM::masked_scatter>(op))
      scalarize(b, op, op->getOperand(1), op->getOperand(2), op->getOperand(0));
  });
}
