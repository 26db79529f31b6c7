//===- OrderForChiplets.cpp - Neighbouring tiles on one chiplet -----------===//

#include "Amd/Steps/Steps.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;

PlannedRewrite heddle::planChipletOrder(tile::KernelOp kernel,
                                        int64_t chiplets) {
  llvm::Expected<const Chip &> chip = getTarget(kernel, kUsualCdna);
  if (!chip)
    return chip.takeError();
  constexpr int64_t kMaxChiplets = 1024;
  if (chiplets < 0 || chiplets > kMaxChiplets)
    return refuse(kernel, formatv("a chip cannot have {0} chiplets", chiplets),
                  {"0 takes the chip's own number"});
  return [=, count =
                 chiplets ? chiplets : chip->chiplets](RewriterBase &) mutable {
    if (count == 1)
      return SmallVector<Operation *>();
    // Block b runs on chiplet b % count. Give each chiplet one run of the
    // tiles; the first few have one more than the rest.
    auto b =
        ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), kernel.getBody());
    BlockArgument block = kernel.getBody()->getArgument(0);
    Value divisor = arith::ConstantIntOp::create(b, count, 32);
    auto narrow = arith::IndexCastUIOp::create(b, b.getI32Type(), block);
    Value blocks = b.createOrFold<arith::IndexCastUIOp>(
        b.getI32Type(), kernel.getGrid().front());
    Value chiplet = arith::RemUIOp::create(b, narrow, divisor);
    Value first = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(
            chiplet, b.createOrFold<arith::DivUIOp>(blocks, divisor)),
        b.createOrFold<arith::MinUIOp>(
            chiplet, b.createOrFold<arith::RemUIOp>(blocks, divisor)));
    Value place = arith::AddIOp::create(
        b, first, arith::DivUIOp::create(b, narrow, divisor));
    block.replaceAllUsesExcept(
        arith::IndexCastUIOp::create(b, b.getIndexType(), place), narrow);
    return SmallVector<Operation *>();
  };
}
