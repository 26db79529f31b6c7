//===- MakePersistent.cpp - Blocks that each take several tiles -----------===//

#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "Tile/Steps/Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

/// Every other whole round of tiles goes to the blocks backwards.
static void zigzag(tile::KernelOp kernel) {
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), kernel.getBody());
  Value id = kernel.getBody()->getArgument(0);
  auto narrow = [&](Value index) {
    return b.createOrFold<arith::IndexCastUIOp>(b.getI32Type(), index);
  };
  Value tile = narrow(id), blocks = narrow(tile::GridSizeOp::create(b));
  Value round = arith::DivUIOp::create(b, tile, blocks),
        one = arith::ConstantIntOp::create(b, 1, 32);
  Value first = arith::MulIOp::create(b, round, blocks);
  Value last =
      arith::AddIOp::create(b, first, arith::SubIOp::create(b, blocks, one));
  Value turns = arith::AndIOp::create(
      b, arith::TruncIOp::create(b, b.getI1Type(), round),
      arith::CmpIOp::create(b, arith::CmpIPredicate::ult, last,
                            narrow(kernel.getGrid().front())));
  Value mirrored =
      arith::SubIOp::create(b, last, arith::SubIOp::create(b, tile, first));
  id.replaceAllUsesExcept(
      arith::IndexCastUIOp::create(
          b, b.getIndexType(),
          arith::SelectOp::create(b, turns, mirrored, tile)),
      tile.getDefiningOp());
}

PlannedRewrite heddle::planPersistent(tile::KernelOp kernel, int64_t blocks,
                                      bool zigzags) {
  if (blocks < 0 || blocks > Chip::kMaxBlocks)
    return refuse(kernel, formatv("a grid cannot have {0} blocks", blocks),
                  {"0 gives one to each multiprocessor"});
  if (!kernel->getParentOfType<ModuleOp>())
    return refuse(kernel, "this kernel is in no module");
  return [=](RewriterBase &) mutable {
    ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
    kernel.getResidentMutable().assign(
        blocks ? arith::ConstantIndexOp::create(b, blocks)
               : createMultiprocessorsCall(b));
    if (zigzags)
      zigzag(kernel);
    return SmallVector<Operation *>();
  };
}
