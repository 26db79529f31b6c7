//===- MakePersistent.cpp - Blocks that each take several tiles -----------===//

#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "Tile/Steps/Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

/// The length of the runs that a kernel divides its tiles into, such as the
/// sections in which causal attention goes from its longest to its shortest.
static std::optional<int64_t> findSectionLength(Value id) {
  for (Operation *cast : id.getUsers())
    for (Operation *user : cast->getUsers())
      if (isa<arith::IndexCastUIOp>(cast) && isa<arith::RemUIOp>(user))
        if (auto length = getConstantIntValue(user->getOperand(1)); length > 0)
          return length;
  return std::nullopt;
}

/// A block takes its tiles in pairs, one from each end of a section.
static void zigzag(tile::KernelOp kernel) {
  using namespace arith;
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), kernel.getBody());
  Value id = kernel.getBody()->getArgument(0);
  std::optional<int64_t> length = findSectionLength(id);
  auto narrow = [&](Value index) {
    return b.createOrFold<IndexCastUIOp>(b.getI32Type(), index);
  };
  Value tile = narrow(id), blocks = narrow(tile::GridSizeOp::create(b)),
        all = narrow(kernel.getGrid().front()),
        one = ConstantIntOp::create(b, 1, 32);
  // The place of this tile, if each block's two of two rounds come together.
  // The last rounds may leave some blocks only one.
  Value round = DivUIOp::create(b, tile, blocks),
        block = RemUIOp::create(b, tile, blocks);
  Value second = AndIOp::create(b, round, one);
  Value first = MulIOp::create(b, SubIOp::create(b, round, second), blocks);
  Value left = MaxUIOp::create(b, SubIOp::create(b, all, first), blocks);
  Value pairs = MinUIOp::create(b, SubIOp::create(b, left, blocks), block);
  Value place = AddIOp::create(b, AddIOp::create(b, first, second),
                               AddIOp::create(b, block, pairs));

  Value size = length ? ConstantIntOp::create(b, *length, 32) : all;
  Value inside = RemUIOp::create(b, place, size);
  Value start = SubIOp::create(b, place, inside),
        step = ShRUIOp::create(b, inside, one);
  Value end = MinUIOp::create(b, AddIOp::create(b, start, size), all);
  Value moved =
      SelectOp::create(b, TruncIOp::create(b, b.getI1Type(), inside),
                       SubIOp::create(b, end, AddIOp::create(b, step, one)),
                       AddIOp::create(b, start, step));
  id.replaceAllUsesExcept(IndexCastUIOp::create(b, b.getIndexType(), moved),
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
